//! Murphi's types. A value of a record or an array is a list of *leaves*: its simple fields, each
//! a function of the indices on the way to it.

use std::ops::Index;

use hyperreg_model::rules::{Domain, Part, Sort};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TypeId(usize);

impl TypeId {
    pub const BOOLEAN: TypeId = TypeId(0);
    pub const INTEGER: TypeId = TypeId(1);
    /// Whether a place of a multiset holds an element. As a number, it is copied where a Boolean would be tested.
    pub const HELD: TypeId = TypeId(2);
}

pub(super) struct Field {
    pub name: String,
    pub of: TypeId,
    /// The leaves of the fields before it.
    pub offset: usize,
}

pub(super) enum Shape {
    /// Boolean, an enumeration or a range, also one that `--vary` has made a sort.
    Plain,
    Scalarset,
    /// The members are in the order of their declarations, in which a loop visits them.
    Union(Vec<TypeId>),
    Array {
        index: TypeId,
        element: TypeId,
    },
    Record(Vec<Field>),
    /// Its first leaf says which places are held, and the others are an array of the elements.
    Multiset {
        place: TypeId,
        element: TypeId,
    },
}

pub(super) struct Type {
    /// For messages.
    pub name: String,
    pub shape: Shape,
    /// Without `undefined`. Empty for an array or a record.
    pub domain: Domain,
    pub leaves: usize,
    pub depth: usize,
    pub has_multiset: bool,
    /// For a range whose upper bound follows a size, the place of that bound in the program. Its domain has none.
    pub bound: Option<usize>,
}

impl Type {
    pub fn is_simple(&self) -> bool {
        !matches!(self.shape, Shape::Array { .. } | Shape::Record(_) | Shape::Multiset { .. })
    }

    pub fn is_integer(&self) -> bool {
        self.domain.numbers.is_some()
    }

    /// Whether its values may be compared while they are undefined.
    pub fn compares_undefined(&self) -> bool {
        matches!(self.shape, Shape::Scalarset | Shape::Union(_))
    }
}

#[derive(Clone, Default)]
pub(super) struct Leaf {
    pub path: Vec<Part>,
    pub indices: Vec<TypeId>,
    /// Within a multiset: which of the indices is the place.
    pub place: Option<usize>,
}

pub(super) struct Types(Vec<Type>);

impl Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.0[id.0]
    }
}

impl Types {
    pub fn new() -> Types {
        let mut types = Types(Vec::new());
        types.add("boolean", Shape::Plain, Domain::boolean());
        types.add("integer", Shape::Plain, Domain::range(i64::MIN, i64::MAX));
        types.add("held", Shape::Plain, Domain::range(0, 1));
        types
    }

    pub fn add(&mut self, name: &str, shape: Shape, domain: Domain) -> TypeId {
        let (leaves, depth) = match &shape {
            Shape::Array { element, .. } => (self[*element].leaves, self[*element].depth + 1),
            Shape::Record(fields) => {
                let depth = fields.iter().map(|field| self[field.of].depth).max();
                (fields.iter().map(|field| self[field.of].leaves).sum(), depth.unwrap_or(0) + 1)
            }
            Shape::Multiset { element, .. } => (self[*element].leaves + 1, self[*element].depth + 1),
            _ => (1, 0),
        };
        let has_multiset = match &shape {
            Shape::Array { element, .. } => self[*element].has_multiset,
            Shape::Record(fields) => fields.iter().any(|field| self[field.of].has_multiset),
            shape => matches!(shape, Shape::Multiset { .. }),
        };
        self.0.push(Type { name: name.to_owned(), shape, domain, leaves, depth, has_multiset, bound: None });
        TypeId(self.0.len() - 1)
    }

    pub fn add_counter(&mut self, name: &str, least: i64, bound: usize) -> TypeId {
        let of = self.add(name, Shape::Plain, Domain::between(Some(least), None));
        self.0[of.0].bound = Some(bound);
        of
    }

    /// The members of a union, or else the type itself.
    pub fn members(&self, of: TypeId) -> Vec<TypeId> {
        if let Shape::Union(members) = &self[of].shape { members.clone() } else { vec![of] }
    }

    /// Whether they have the same values, laid out alike.
    pub fn are_same(&self, left: TypeId, right: TypeId) -> bool {
        match (&self[left].shape, &self[right].shape) {
            _ if left == right => true,
            (&Shape::Array { index, element }, &Shape::Array { index: other_index, element: other })
            | (&Shape::Multiset { place: index, element }, &Shape::Multiset { place: other_index, element: other }) => {
                self.are_same(index, other_index) && self.are_same(element, other)
            }
            (Shape::Record(fields), Shape::Record(others)) => {
                let is_same =
                    |(one, other): (&Field, &Field)| one.name == other.name && self.are_same(one.of, other.of);
                fields.len() == others.len() && fields.iter().zip(others).all(is_same)
            }
            _ => {
                self[left].is_simple()
                    && (&self[left].domain, self[left].bound) == (&self[right].domain, self[right].bound)
            }
        }
    }

    /// Whether a value of one may be compared with one of the other, or assigned to it.
    pub fn are_compatible(&self, left: TypeId, right: TypeId) -> bool {
        self.are_same(left, right)
            || self[left].is_integer() && self[right].is_integer()
            || self[left].domain.meets(&self[right].domain)
    }

    /// Visits the leaves in order, each with its simple type. `above` is the way to the value itself.
    pub fn visit_leaves(&self, of: TypeId, above: &mut Leaf, visit: &mut impl FnMut(&Leaf, TypeId)) {
        match &self[of].shape {
            Shape::Array { index, element } => {
                above.path.push(Part::Index);
                above.indices.push(*index);
                self.visit_leaves(*element, above, visit);
                above.path.pop();
                above.indices.pop();
            }
            Shape::Record(fields) => {
                for field in fields {
                    above.path.push(Part::Name(field.name.clone()));
                    self.visit_leaves(field.of, above, visit);
                    above.path.pop();
                }
            }
            Shape::Multiset { place, element } => {
                above.place = Some(above.indices.len());
                above.indices.push(*place);
                for (name, of) in [("held", TypeId::HELD), ("element", *element)] {
                    above.path.extend([Part::Name(name.to_owned()), Part::Index]);
                    self.visit_leaves(of, above, visit);
                    above.path.truncate(above.path.len() - 2);
                }
                above.indices.pop();
                above.place = None;
            }
            _ => visit(above, of),
        }
    }

    /// Whether some range of the file has a negative number.
    pub fn has_negative_range(&self) -> bool {
        self.0.iter().skip(TypeId::INTEGER.0 + 1).any(|it| it.domain.numbers.is_some_and(|(least, _)| least < 0))
    }

    pub fn exchange_sorts(&mut self, one: Sort, other: Sort) {
        for sort in self.0.iter_mut().flat_map(|it| &mut it.domain.sorts).filter(|sort| [one, other].contains(sort)) {
            *sort = if *sort == one { other } else { one };
        }
    }
}
