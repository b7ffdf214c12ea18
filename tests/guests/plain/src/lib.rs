//! A component that knows nothing of planhost.

use exports::example::plain::shapes::{self, Drawing, Point};

wit_bindgen::generate!();

struct Plain;

export!(Plain);

impl Guest for Plain {
    fn add(a: i64, b: i64) -> i64 {
        a.wrapping_add(b)
    }

    fn divide(a: u8, b: u8) -> Result<u8, Fault> {
        a.checked_div(b).ok_or(Fault::ByZero)
    }

    fn greet(name: Option<String>) -> String {
        format!("Hello, {}!", name.as_deref().unwrap_or("world"))
    }

    fn read_file(path: String) -> Result<String, String> {
        std::fs::read_to_string(path).map_err(|error| error.to_string())
    }

    fn spin() {
        loop {
            std::hint::black_box(());
        }
    }
}

impl shapes::Guest for Plain {
    type Canvas = Self;

    fn redraw(drawing: Drawing) -> Drawing {
        drawing
    }

    fn add(a: Point, b: Point) -> Point {
        Point { x: a.x.wrapping_add(b.x), y: a.y.wrapping_add(b.y), label: a.label.or(b.label) }
    }
}

impl shapes::GuestCanvas for Plain {
    fn new() -> Self {
        Self
    }
}
