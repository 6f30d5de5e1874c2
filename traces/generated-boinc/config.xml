<boinc>
    <config>
        <long_name>A generated project</long_name>
        <daily_result_quota>500</daily_result_quota>
        <max_wus_to_send>50</max_wus_to_send>
        <max_wus_in_progress>3</max_wus_in_progress>
        <send_result_abort>1</send_result_abort>
        <one_result_per_user_per_wu>1</one_result_per_user_per_wu>
        <feeder_query_size>400</feeder_query_size>
    </config>
</boinc>
