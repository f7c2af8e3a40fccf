//! Runs the `cel` parser on rewritten text, and turns its tree and its errors into ours.

use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, operators};
use cel::parser::Parser;
use cel::{IdedExpr, ParseError};
use serde_json::Value;

use super::Fault;
use super::functions::Function;
use super::name::Name;
use super::operators::Operator;
use super::pattern::Pattern;
use super::tokens::{Token, Tokens};
use super::tree::{Macro, MacroKind, Node};

/// Operators, fields and calls applied to one another's results. Each level takes stack.
const MAX_DEPTH: u16 = 48;
const MAX_PATTERNS: usize = 16;

pub fn parse(tokens: &Tokens) -> Result<Node, Fault> {
    let parsed = Parser::new().max_recursion_depth(MAX_DEPTH).parse(&tokens.rewritten);
    let parsed = parsed.map_err(|failure| explain(&failure.errors, tokens))?;
    let mut builder = Builder { tokens, items: Vec::new(), column: 1, patterns: 0 };
    builder.node(&parsed)
}

/// The parser's own messages quote the rewritten text and list the grammar's symbols.
fn explain(errors: &[ParseError], tokens: &Tokens) -> Fault {
    if errors.iter().any(|error| format!("{error:?}").contains("ecursion")) {
        return Fault::at(1, format!("the expression is nested more than {MAX_DEPTH} deep"));
    }
    let placed = errors.iter().find(|error| error.pos.0 > 0);
    let (line, column) = placed.map_or((1, 1), |error| error.pos);
    match (tokens.at(line.unsigned_abs(), column.unsigned_abs()), tokens.last()) {
        (Some(token), _) => {
            let written = &token.written;
            let message = if written.contains('\\') {
                format!("{written} is not expected here, or a `\\` in it should be `\\\\`")
            } else if placed.is_some_and(|error| error.msg.contains("int literal")) {
                format!("the integer {written} is too large")
            } else {
                format!("`{written}` is not expected here")
            };
            Fault::at(token.column, message)
        }
        (None, Some(last)) => Fault::at(
            last.column + last.written.chars().count(),
            format!("something is missing after `{}`", last.written),
        ),
        (None, None) => Fault::at(1, "the expression is empty"),
    }
}

struct Builder<'t> {
    tokens: &'t Tokens,
    /// The names that enclosing macros bind.
    items: Vec<Name>,
    /// Of the last name read.
    column: usize,
    patterns: usize,
}

impl Builder<'_> {
    fn node(&mut self, parsed: &IdedExpr) -> Result<Node, Fault> {
        match &parsed.expr {
            Expr::Literal(value) => self.literal(value).map(Node::Literal),
            Expr::Ident(stand_in) => {
                let name = self.name(stand_in)?;
                let is_item = self.items.contains(&name);
                Ok(if is_item { Node::Item(name) } else { Node::Variable(name) })
            }
            Expr::Select(select) => {
                let owner = Box::new(self.node(&select.operand)?);
                Ok(Node::Field(owner, self.name(&select.field)?))
            }
            Expr::List(list) => self.nodes(&list.elements).map(Node::List),
            Expr::Map(map) => {
                let entries = map.entries.iter().map(|entry| self.entry(&entry.expr));
                entries.collect::<Result<_, _>>().map(Node::Map)
            }
            Expr::Call(call) => match self.tokens.named(&call.func_name) {
                Some(token) => self.call(token, call),
                None => self.operator(call),
            },
            _ => Err(self.unsupported()),
        }
    }

    fn nodes<'p>(&mut self, all: impl IntoIterator<Item = &'p IdedExpr>) -> Result<Vec<Node>, Fault> {
        let mut nodes = Vec::new();
        for parsed in all {
            nodes.push(self.node(parsed)?);
        }
        Ok(nodes)
    }

    fn exactly<const N: usize>(&self, nodes: Vec<Node>) -> Result<Box<[Node; N]>, Fault> {
        nodes.try_into().map_err(|_| self.unsupported())
    }

    fn entry(&mut self, entry: &EntryExpr) -> Result<[Node; 2], Fault> {
        match entry {
            EntryExpr::MapEntry(entry) => Ok([self.node(&entry.key)?, self.node(&entry.value)?]),
            EntryExpr::StructField(_) => Err(self.unsupported()),
        }
    }

    fn literal(&self, value: &LiteralValue) -> Result<Value, Fault> {
        Ok(match value {
            LiteralValue::Null => Value::Null,
            LiteralValue::Boolean(value) => Value::from(**value),
            LiteralValue::Int(value) => Value::from(**value),
            LiteralValue::UInt(value) => Value::from(**value),
            LiteralValue::Double(value) if value.is_finite() => Value::from(**value),
            LiteralValue::String(value) => Value::from(value.inner()),
            LiteralValue::Double(_) | LiteralValue::Bytes(_) => return Err(self.unsupported()),
        })
    }

    fn name(&mut self, stand_in: &str) -> Result<Name, Fault> {
        let token = self.tokens.named(stand_in).ok_or_else(|| self.unsupported())?;
        self.column = token.column;
        Ok(Name::new(&token.written))
    }

    fn operator(&mut self, call: &CallExpr) -> Result<Node, Fault> {
        let mut operands = self.nodes(&call.args)?;
        Ok(match call.func_name.as_str() {
            operators::CONDITIONAL => Node::Choice(self.exactly(operands)?),
            operators::LOGICAL_AND => Node::Logic(false, self.exactly(operands)?),
            operators::LOGICAL_OR => Node::Logic(true, self.exactly(operands)?),
            operators::INDEX => Node::Index(self.exactly(operands)?),
            operators::LOGICAL_NOT => Node::Not(Box::new(operands.pop().ok_or_else(|| self.unsupported())?)),
            operators::NEGATE => Node::Call(Function::Negate, operands),
            other => {
                let operator = Operator::named(other).ok_or_else(|| self.unsupported())?;
                Node::Binary(operator, self.exactly(operands)?)
            }
        })
    }

    fn call(&mut self, token: &Token, call: &CallExpr) -> Result<Node, Fault> {
        let kind = match token.written.as_str() {
            "all" => MacroKind::All,
            "exists" => MacroKind::Exists,
            "exists_one" | "existsOne" => MacroKind::ExistsOne,
            "filter" => MacroKind::Filter,
            "map" => MacroKind::Map,
            _ => {
                let arguments = self.nodes(call.target.as_deref().into_iter().chain(&call.args))?;
                let node = self.function(&token.written, arguments);
                return node.map_err(|message| Fault::at(token.column, message));
            }
        };
        let usage = || {
            let name = &token.written;
            let message = format!("`{name}` is written `items.{name}(x, expression)`");
            Fault::at(token.column, message)
        };
        let (Some(range), [item, bodies @ ..]) = (&call.target, call.args.as_slice()) else {
            return Err(usage());
        };
        let Expr::Ident(item) = &item.expr else {
            return Err(usage());
        };
        let (range, item) = (self.node(range)?, self.name(item)?);
        match (kind, bodies) {
            (_, [body]) => self.over(range, item, kind, body),
            (MacroKind::Map, [condition, body]) => {
                let kept = self.over(range, item.clone(), MacroKind::Filter, condition)?;
                self.over(kept, item, kind, body)
            }
            _ => Err(usage()),
        }
    }

    fn over(&mut self, range: Node, item: Name, kind: MacroKind, body: &IdedExpr) -> Result<Node, Fault> {
        self.items.push(item.clone());
        let body = self.node(body)?;
        self.items.pop();
        Ok(Node::Macro(Box::new(Macro { range, item, kind, body })))
    }

    fn function(&mut self, name: &str, mut arguments: Vec<Node>) -> Result<Node, String> {
        match name {
            "has" => match (arguments.pop(), arguments.pop()) {
                (Some(Node::Field(owner, field)), None) => Ok(Node::Has(owner, field)),
                _ => Err("`has` is written `has(node.field)`".into()),
            },
            "matches" => match (arguments.pop(), arguments.pop(), arguments.pop()) {
                (Some(Node::Literal(Value::String(pattern))), Some(text), None) => {
                    self.patterns += 1;
                    if self.patterns > MAX_PATTERNS {
                        return Err(format!("an expression may have {MAX_PATTERNS} patterns"));
                    }
                    Ok(Node::Matches(Box::new(text), Pattern::new(&pattern)?))
                }
                _ => Err("`matches` takes a pattern in quotes: `text.matches(\"^a+$\")`".into()),
            },
            _ => Ok(Node::Call(Function::named(name, arguments.len())?, arguments)),
        }
    }

    fn unsupported(&self) -> Fault {
        Fault::at(self.column, "this form of CEL is not supported")
    }
}
