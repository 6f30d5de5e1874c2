//! The back end alone, on IR that is written by hand.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::Arc;

use super::link::Links;
use super::{Compiled, cache};
use crate::script::code::helper::Helper;
use crate::script::code::ir::{FloatOp, Label, Local, Op, Pure, Relation, Routine};
use crate::script::code::shortcut::{Action, Path, Shortcut, SlotNumber, Start, Step};
use crate::script::code::{Code, Cx};
use crate::script::host::Host;
use crate::script::values::{Native, Type, Value};

/// What a helper gives, to show that its shortcut did not apply.
const MISSED: u64 = 404;

fn routine(body: Code) -> Rc<Routine> {
    Rc::new(Routine::new("probe", vec![false], body, false))
}

fn run(body: Code, cx: &mut Cx) -> u64 {
    Compiled::new(&routine(body)).unwrap().run(cx).unwrap()
}

fn context() -> Cx {
    Cx::new(Host::default())
}

/// The sum of the numbers below the parameter, each multiplied by `factor`.
fn weighted_sum(factor: Code) -> Code {
    let (number, sum, label) =
        (Local { number: 1, is_float: false }, Local { number: 2, is_float: true }, Label(3));
    let term = Pure::Float(FloatOp::Multiply).of([Pure::ToFloat.of([number.get()]), factor]);
    let turns = label.repeating([
        Relation::Less.of(number.get(), Op::Parameter(0).of([])).when_false(label.leave(sum.get())),
        sum.set(Pure::Float(FloatOp::Add).of([sum.get(), term])),
        number.increment(),
    ]);
    Code::sequence([number.set(Code::constant(0)), sum.set(Code::constant(0)), turns])
}

fn setting(value: f64) -> Code {
    Op::Setting(value.to_bits()).of([])
}

#[test]
fn routines_that_differ_only_in_settings_share_code_and_keep_their_own_numbers() {
    let cx = &mut context();
    let factors =
        [setting(2.0), setting(0.5), Code::constant(2.0_f64.to_bits()), Code::constant(0.5_f64.to_bits())];
    let compiled = factors.map(|factor| Compiled::new(&routine(weighted_sum(factor))).unwrap());
    for (code, expected) in compiled.iter().zip([90.0, 22.5, 90.0, 22.5]) {
        cx.operands[0] = 10;
        assert_eq!(f64::from_bits(code.run(cx).unwrap()), expected);
    }
    assert!(compiled[0].shares_code_with(&compiled[1]));
    assert!(!compiled[2].shares_code_with(&compiled[3]));
}

#[test]
fn code_is_freed_once_newer_code_has_displaced_it_and_no_run_uses_it() {
    let numbered = |number: usize| routine(Code::constant(0xC0DE_0000 + number as u64));
    let in_use = Compiled::new(&numbered(0)).unwrap();
    let code = Arc::downgrade(&cache::entry(Links::of(&numbered(0)).key));
    (1..=cache::MOST_KEPT).for_each(|number| drop(Compiled::new(&numbered(number))));
    assert_eq!(in_use.run(&mut context()).unwrap(), 0xC0DE_0000);
    drop(in_use);
    assert!(code.upgrade().is_none());
}

#[test]
fn the_ir_prints_with_the_routines_that_it_calls() {
    let call = Op::Call(routine(weighted_sum(setting(0.5)))).of([Code::constant(10)]);
    let expected = "\
fn caller
  (rust exp (call probe 10))
fn probe
  (do
    (set v1 0)
    (set v2 0)
    (block b3
      (loop
        (do
          (if (less v1 p0) 0 (leave b3 v2))
          (set v2 (float.add v2 (float.multiply (tofloat v1) $0.5)))
          (set v1 (wrappingadd v1 1))))))
";
    assert_eq!(
        Routine::new("caller", Vec::new(), Helper::new("exp", |_| Ok(0)).of([call]), false).to_string(),
        expected
    );
}

#[test]
fn a_cleanup_runs_once_however_its_code_ends() {
    for leaves in [false, true] {
        let (count, label) = (Rc::new(Cell::new(0)), Label(1));
        let counted = count.clone();
        let cleanup = Helper::new("count", move |_| Ok(counted.replace(counted.get() + 1))).of([]);
        let body = Op::Parameter(0).of([]).choose(label.leave(Code::constant(7)), Code::constant(8));
        let cx = &mut context();
        cx.operands[0] = leaves.into();
        assert_eq!(run(label.around(Op::Finally.of([body, cleanup])), cx), if leaves { 7 } else { 8 });
        assert_eq!(count.get(), 1);
    }
}

#[test]
fn a_panic_in_a_helper_stops_the_code_and_is_resumed_outside_it() {
    let cx = &mut context();
    let later = Helper::new("later", |_| std::process::abort()).of([]);
    let body = Code::sequence([Helper::new("panic", |_| panic!("in a helper")).of([]), later]);
    assert!(Compiled::new(&routine(body)).unwrap().run(cx).is_err());
    let panic = catch_unwind(AssertUnwindSafe(|| cx.take_error())).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&"in a helper"));
}

/// Does the action to the element of `value` at these indexes, and also returns what `value` has become.
fn access(action: Action, value: Value, indexes: &[i64]) -> (u64, String) {
    let cx = &mut context();
    let slot = cx.slots.add(value);
    let path = Path { root: Start::Slot(SlotNumber(slot)), steps: vec![Step::Index; indexes.len()] };
    let operands = indexes.iter().chain(&[9]).map(|word| Code::constant(word.cast_unsigned()));
    let result =
        run(Helper::new("missed", |_| Ok(MISSED)).unless(Some(Shortcut::Access(action, path)), operands), cx);
    (result, cx.slots[slot].shown(&cx.host.symbols))
}

#[test]
fn a_shortcut_touches_only_what_it_has_tested_whatever_the_types_were_said_to_be() {
    let (list, set) = (|| vec![5_i64, 6].into_value(), Action::SetWord(None));
    assert_eq!(access(Action::Word, list(), &[1]), (6, "[5, 6]".to_owned()));
    assert_eq!(access(set, list(), &[1]).1, "[5, 9]");
    for index in [2, -1, i64::MIN, i64::MAX, 1 << 61] {
        assert_eq!(access(Action::Word, list(), &[index]).0, MISSED);
        assert_eq!(access(set, list(), &[index]), (MISSED, "[5, 6]".to_owned()));
    }
    // A word is no list, a list is no word, and a list that is shared or full must be copied first.
    let shared = list();
    for (action, value, indexes) in [
        (Action::Word, list(), &[0, 0][..]),
        (Action::Length, 7_i64.into_value(), &[]),
        (Action::Length, Value::Built("text".into()), &[]),
        (set, list(), &[]),
        (set, shared.clone(), &[0]),
        (Action::Pop, shared.clone(), &[]),
        (Action::Pop, Vec::<i64>::new().into_value(), &[]),
        (Action::Push(&Type::Int), Vec::<i64>::new().into_value(), &[]),
        (Action::Release, list(), &[]),
    ] {
        assert_eq!(access(action, value, indexes).0, MISSED, "{action:?}");
    }
}

#[test]
fn machine_code_tells_every_type_of_word_from_every_other() {
    let words = || Type::SIMPLE.iter().filter(|ty| ty.is_word());
    for (held, wanted) in words().flat_map(|held| words().map(move |wanted| (held, wanted))) {
        let cx = &mut context();
        cx.acc = Value::Word(held, 0);
        let test = Shortcut::Access(Action::Is(wanted), Path { root: Start::Accumulator, steps: Vec::new() });
        assert_eq!(
            run(Helper::new("missed", |_| Ok(MISSED)).unless(Some(test), []), cx),
            u64::from(held == wanted)
        );
    }
}
