use super::Literal;
use crate::error::{ExprError, Result, excerpt};
use crate::types::Type;

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'a> {
    Literal(Literal, Type),
    Word(&'a str),
    Bracketed(&'a str),
    Variable(&'a str),
    Symbol(&'static str),
    End,
}

/// Longer symbols come before their prefixes.
const SYMBOLS: [&str; 27] = [
    "<=", ">=", "==", "!=", "&&", "||", ":=", "<>", "*", "/", "%", "+", "-", "<", ">", "&", "^", "|", "!", "~", "?",
    ":", "(", ")", ",", ".", "=",
];

/// The tokens and their offsets, ending with [`Token::End`].
pub fn tokens(text: &str) -> Result<Vec<(Token<'_>, usize)>> {
    let mut lexer = Lexer { text, at: 0 };
    let mut tokens = Vec::new();
    loop {
        lexer.take_while(char::is_whitespace);
        let start = lexer.at;
        let Some(first) = lexer.rest().chars().next() else {
            tokens.push((Token::End, text.trim_end().len()));
            return Ok(tokens);
        };
        tokens.push((lexer.token(first).map_err(|error| error.at(start))?, start));
    }
}

struct Lexer<'a> {
    text: &'a str,
    at: usize,
}

fn starts_word(letter: char) -> bool {
    letter.is_alphabetic() || letter == '_'
}

fn continues_word(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '@' | '$' | '#')
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|letter| !wanted(letter)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest().get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
        self.at += if found { prefix.len() } else { 0 };
        found
    }

    fn token(&mut self, first: char) -> Result<Token<'a>> {
        match first {
            '0'..='9' => self.number(),
            '.' if self.rest()[1..].starts_with(|next: char| next.is_ascii_digit()) => self.number(),
            '"' => self.string(),
            '[' => self.bracketed().map(Token::Bracketed),
            '@' => self.variable().map(Token::Variable),
            '#' => Err(ExprError::new("a lineage id cannot be used here: columns go by name")
                .help("write the column's name, in brackets if it has spaces: [Order Date]")),
            '\'' | '“' | '”' | '„' | '‘' | '’' => {
                Err(ExprError::new(format!("{first} cannot start a string"))
                    .help("use straight double quotes: \"text\""))
            }
            _ if starts_word(first) => Ok(Token::Word(self.take_while(continues_word))),
            _ => match SYMBOLS.into_iter().find(|symbol| self.eat(symbol)) {
                Some(symbol) => Ok(Token::Symbol(symbol)),
                None => Err(ExprError::new(format!("unexpected character `{}`", first.escape_debug()))),
            },
        }
    }

    fn bracketed(&mut self) -> Result<&'a str> {
        self.eat("[");
        let name = self.take_while(|letter| !matches!(letter, '[' | ']'));
        if !self.eat("]") {
            return Err(ExprError::new("this `[` is not closed").help("a name in brackets cannot hold brackets"));
        }
        if name.is_empty() { Err(ExprError::new("there is no name between the brackets")) } else { Ok(name) }
    }

    fn variable(&mut self) -> Result<&'a str> {
        self.eat("@");
        if self.rest().starts_with('[') {
            return self.bracketed();
        }
        let name = self.take_while(continues_word);
        if self.eat("::") {
            let full = format!("{name}::{}", self.take_while(continues_word));
            return Err(ExprError::new("a namespace needs brackets").help(format!("write @[{}]", excerpt(&full))));
        }
        if name.starts_with(starts_word) {
            Ok(name)
        } else {
            Err(ExprError::new("`@` must be followed by a variable's name").help("write @name or @[User::name]"))
        }
    }

    fn number(&mut self) -> Result<Token<'a>> {
        let start = self.at;
        let radix = if self.eat("0x") { 16 } else { 10 };
        let whole = self.take_while(|digit| digit.is_digit(radix));
        let fraction = (radix == 10 && self.eat(".")).then(|| self.take_while(|digit| digit.is_ascii_digit()));
        let has_exponent = radix == 10 && self.exponent();
        let digits = &self.text[start..self.at];
        let suffix = self.take_while(continues_word).to_ascii_uppercase();
        let written = || excerpt(&self.text[start..self.at]);
        let malformed = || {
            ExprError::new(format!("`{}` is not a number", written()))
                .help("a column whose name starts with a digit goes in brackets")
        };
        let too_large = |name: &str| ExprError::new(format!("{} is too large for {name}", written()));

        if fraction.is_none() && !has_exponent {
            let (signed, bytes) = match suffix.as_str() {
                _ if whole.is_empty() => return Err(malformed()),
                "" => (true, 4),
                "U" => (false, 4),
                "L" => (true, 8),
                "UL" | "LU" => (false, 8),
                _ => return Err(malformed()),
            };
            let ty = Type::Int { signed, bytes };
            return match i128::from_str_radix(whole, radix) {
                Ok(units) if ty.range().contains(&units) => Ok(Token::Literal(Literal::Units(units), ty)),
                _ => Err(too_large(ty.name()).help("end it with L for DT_I8, or with a point for DT_NUMERIC")),
            };
        }
        let (value, ty) = match (suffix.as_str(), fraction) {
            ("", Some(fraction)) if !has_exponent => {
                let precision = (whole.trim_start_matches('0').len() + fraction.len()).max(1);
                return match format!("{whole}{fraction}").parse() {
                    Ok(units) if precision <= 38 => Ok(Token::Literal(
                        Literal::Units(units),
                        Type::Numeric { precision: precision as u8, scale: fraction.len() as u8 },
                    )),
                    _ => Err(too_large("the 38 digits of DT_NUMERIC").help("end it with L for DT_R8")),
                };
            }
            ("" | "L", _) => (digits.parse::<f64>(), Type::R8),
            ("F", _) => (digits.parse::<f32>().map(f64::from), Type::R4),
            _ => return Err(malformed()),
        };
        match value {
            Ok(value) if value.is_finite() => Ok(Token::Literal(Literal::Float(value.to_bits()), ty)),
            _ => Err(too_large(ty.name())),
        }
    }

    fn exponent(&mut self) -> bool {
        let start = self.at;
        let found = (self.eat("e+") || self.eat("e-") || self.eat("e"))
            && !self.take_while(|digit| digit.is_ascii_digit()).is_empty();
        if !found {
            self.at = start;
        }
        found
    }

    fn string(&mut self) -> Result<Token<'a>> {
        self.eat("\"");
        // UTF-16, because two escapes may form one character.
        let mut units = Vec::new();
        loop {
            units.extend(self.take_while(|letter| !matches!(letter, '"' | '\\' | '\0')).encode_utf16());
            let at = self.at;
            if self.eat("\"") {
                let text = String::from_utf16(&units)
                    .map_err(|_| ExprError::new("a \\x escape in this string is half of a surrogate pair"))?;
                return Ok(Token::Literal(Literal::Text(text), Type::WSTR));
            } else if self.eat("\\") {
                units.push(self.escape().map_err(|error| error.at(at))?);
            } else if self.eat("\0") {
                return Err(ExprError::new("a string cannot hold a raw U+0000").help("write \\x0000").at(at));
            } else {
                return Err(ExprError::new("this string is not closed")
                    .help("end it with \"; a backslash before the quote is written \\\\"));
            }
        }
    }

    fn escape(&mut self) -> Result<u16> {
        let rest = self.rest();
        let (unit, length) = match rest.chars().next() {
            Some('a') => (7, 1),
            Some('b') => (8, 1),
            Some('t') => (9, 1),
            Some('n') => (10, 1),
            Some('v') => (11, 1),
            Some('f') => (12, 1),
            Some('r') => (13, 1),
            Some(same @ ('"' | '\\')) => (same as u16, 1),
            Some('x') => {
                let digits = rest.get(1..5).filter(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
                let unit = digits.and_then(|digits| u16::from_str_radix(digits, 16).ok());
                (unit.ok_or_else(|| ExprError::new("\\x takes four hexadecimal digits, as in \\x00E9"))?, 5)
            }
            other => {
                return Err(ExprError::new(format!("\\{} is not an escape", other.unwrap_or(' ')))
                    .help("write \\\\ for a backslash, also in paths and regular expressions"));
            }
        };
        self.at += length;
        Ok(unit)
    }
}
