# Compares each application's run time under PFS with the better of two other policies, as the paper does.
# It reads three event logs of scenario.ron, that of PFS first.
BEGIN { FS = "," }
FNR == 1 { file++ }
$2 == "workunit_created" { created[$4] = $1 }
$2 == "workunit_done" { taken[file, $4] = $1 - created[$4] }
END {
    for (id in created) {
        ours = taken[1, id]
        other = taken[2, id] < taken[3, id] ? taken[2, id] : taken[3, id]
        all++
        faster += ours < other - 1
        slower += other < ours - 1
        much_faster += ours <= 0.2 * other
        much_slower += other <= 0.2 * ours
        if (1 - ours / other > best) best = 1 - ours / other
    }
    printf "%d applications: PFS is faster in %.1f%% and slower in %.1f%%\n", all, 100 * faster / all, 100 * slower / all
    printf "it saves 80%% or more in %.2f%%, at most %.1f%%; the other does in %.2f%%\n", 100 * much_faster / all, 100 * best, 100 * much_slower / all
}
