//! One target for all parsers, because each would take minutes to link. `PARSER` names one.

#![no_main]

use ranklane::fuzz;
use std::sync::LazyLock;

static PARSER: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("PARSER").as_deref() {
    Ok("otf2") => fuzz::otf2,
    Ok("sion") => fuzz::sion,
    Ok("dumpi") => fuzz::dumpi,
    Ok("trace-event") => fuzz::trace_event,
    Ok("index") => fuzz::index,
    Ok("saved-view") => fuzz::saved_view,
    Ok("serve") => fuzz::serve,
    _ => panic!("PARSER must be otf2, sion, dumpi, trace-event, index, saved-view or serve"),
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| PARSER(bytes));
