//! Validates a subset of JSON by recursive descent. It has no fractions, exponents or `\u` escapes.

#![no_std]

#[path = "../panic.rs"]
mod panic;
mod tests;

const MAX_DEPTH: u32 = 4;

pub fn is_valid(text: &[u8]) -> bool {
    let mut parser = Parser { rest: text };
    parser.value(0) && parser.rest.is_empty()
}

struct Parser<'a> {
    rest: &'a [u8],
}

impl Parser<'_> {
    fn eat(&mut self, token: &[u8]) -> bool {
        let after = self.rest.strip_prefix(token);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn eat_any(&mut self, allowed: fn(&u8) -> bool) -> bool {
        let found = self.rest.first().is_some_and(allowed);
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    fn skip_space(&mut self) {
        while self.eat_any(|byte| b" \t\r\n".contains(byte)) {}
    }

    fn value(&mut self, depth: u32) -> bool {
        self.skip_space();
        let valid = if self.eat(b"[") {
            self.items(b"]", false, depth)
        } else if self.eat(b"{") {
            self.items(b"}", true, depth)
        } else if self.eat(b"\"") {
            self.string()
        } else {
            self.eat(b"true") || self.eat(b"false") || self.eat(b"null") || self.integer()
        };
        self.skip_space();
        valid
    }

    fn items(&mut self, close: &[u8], keyed: bool, depth: u32) -> bool {
        if depth == MAX_DEPTH {
            return false;
        }
        self.skip_space();
        if self.eat(close) {
            return true;
        }
        loop {
            if (keyed && !self.key()) || !self.value(depth + 1) {
                return false;
            }
            if !self.eat(b",") {
                return self.eat(close);
            }
        }
    }

    fn key(&mut self) -> bool {
        self.skip_space();
        let named = self.eat(b"\"") && self.string();
        self.skip_space();
        named && self.eat(b":")
    }

    /// What follows the opening quotation mark.
    fn string(&mut self) -> bool {
        while !self.eat(b"\"") {
            let allowed: fn(&u8) -> bool =
                if self.eat(b"\\") { |byte| b"\"\\/bfnrt".contains(byte) } else { |byte| *byte >= b' ' };
            if !self.eat_any(allowed) {
                return false;
            }
        }
        true
    }

    fn integer(&mut self) -> bool {
        self.eat(b"-");
        if self.eat(b"0") {
            return true;
        }
        let before = self.rest.len();
        while self.eat_any(u8::is_ascii_digit) {}
        self.rest.len() < before
    }
}
