//! Formulas and terms as they are written.

use hyperreg_model::rules::Arithmetic;
use hyperreg_model::source::Span;

/// A name, with the dots that it may have in Ivy.
#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub text: String,
    pub span: Span,
}

/// A variable where it is introduced, with its sort if that is written.
#[derive(Clone, Debug)]
pub(crate) struct Binding {
    pub name: Name,
    pub sort: Option<Name>,
}

/// The outermost operation of an [`Expr`].
#[derive(Clone, Debug)]
pub(crate) enum Form {
    Truth(bool),
    Number(i64),
    /// The operands are the arguments. A prime reads the symbol in the new state, but not its arguments.
    Apply {
        name: Name,
        is_primed: bool,
    },
    Not,
    And,
    Or,
    Implies,
    Iff,
    Equal,
    Distinct,
    Less,
    Arithmetic(Arithmetic),
    /// The test comes first.
    If,
    Forall(Vec<Binding>),
    Exists(Vec<Binding>),
    /// The operands are the value and the body.
    Let(Binding),
    /// The operand is declared to have this sort.
    Sorted(Name),
    New,
    Old,
}

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub form: Form,
    pub operands: Vec<Expr>,
    pub span: Span,
    /// Passes over it recurse this deep.
    pub depth: usize,
}

impl Expr {
    pub fn new(form: Form, operands: Vec<Expr>, span: Span) -> Expr {
        let depth = operands.iter().map(|operand| operand.depth + 1).max().unwrap_or(0);
        Expr { form, operands, span, depth }
    }

    pub fn apply(name: Name, arguments: Vec<Expr>, span: Span) -> Expr {
        Expr::new(Form::Apply { name, is_primed: false }, arguments, span)
    }

    /// The name that it applies to its operands, of which there may be none.
    pub fn head(&self) -> Option<&Name> {
        if let Form::Apply { name, is_primed: false } = &self.form { Some(name) } else { None }
    }

    /// The name that it is, without arguments.
    pub fn as_name(&self) -> Option<&str> {
        self.head().filter(|_| self.operands.is_empty()).map(|name| name.text.as_str())
    }

    /// The names in it that neither it nor one of the parameters binds, with repeats.
    pub fn free_names<'e>(&'e self, parameters: &'e [Binding]) -> Vec<&'e Name> {
        fn visit<'e>(expr: &'e Expr, bound: &mut Vec<&'e Binding>, found: &mut Vec<&'e Name>) {
            let (outer, mut operands) = (bound.len(), &expr.operands[..]);
            match &expr.form {
                Form::Apply { name, .. } if bound.iter().all(|it| it.name.text != name.text) => found.push(name),
                Form::Forall(bindings) | Form::Exists(bindings) => bound.extend(bindings),
                Form::Let(binding) => {
                    visit(&operands[0], bound, found);
                    operands = &operands[1..];
                    bound.push(binding);
                }
                _ => {}
            }
            operands.iter().for_each(|operand| visit(operand, bound, found));
            bound.truncate(outer);
        }
        let mut found = Vec::new();
        visit(self, &mut parameters.iter().collect(), &mut found);
        found
    }
}
