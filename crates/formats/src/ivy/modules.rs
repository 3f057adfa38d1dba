//! Expands modules and objects into one list of declarations, each of which knows what its names stand for.

use std::rc::Rc;

use hyperreg_model::error::{Error, nearest};
use hyperreg_model::limits;
use hyperreg_model::source::Source;
use rustc_hash::{FxHashMap, FxHashSet};

use super::tree::Declaration;
use crate::first_order::Name;

/// Deeper instances are taken for a module that instantiates itself.
const DEEPEST: usize = 64;

/// The file, an object or one instance of a module.
#[derive(Default)]
pub(super) struct Namespace {
    outer: Option<Rc<Namespace>>,
    /// What the first part of a name becomes in the outer namespace: a parameter becomes its argument, and a name
    /// that is declared here gets the prefix.
    renamed: FxHashMap<String, String>,
    pub is_trusted: bool,
    depth: usize,
}

impl Namespace {
    pub fn resolve(&self, name: &str) -> String {
        let (head, rest) = name.split_at(name.find('.').unwrap_or(name.len()));
        let name = format!("{}{rest}", self.renamed.get(head).map_or(head, String::as_str));
        self.outer.as_ref().map(|outer| outer.resolve(&name)).unwrap_or(name)
    }

    pub fn full(&self, name: &Name) -> Name {
        Name { text: self.resolve(&name.text), span: name.span }
    }
}

pub(super) type Item<'t> = (Rc<Namespace>, &'t Declaration);

/// All declarations but those of modules, objects and instances, in the order of the file.
pub(super) fn expand<'t>(source: &Source, file: &'t [Declaration]) -> Result<Vec<Item<'t>>, Error> {
    let mut expansion = Expansion { source, modules: FxHashMap::default(), items: Vec::new(), instances: 0 };
    expansion.add(file, &Rc::default())?;
    Ok(expansion.items)
}

struct Expansion<'s, 't> {
    source: &'s Source,
    /// The parameters and the body of each module so far.
    modules: FxHashMap<&'t str, (&'t [Name], &'t [Declaration])>,
    items: Vec<Item<'t>>,
    instances: usize,
}

impl<'t> Expansion<'_, 't> {
    fn module(&mut self, name: &Name, depth: usize) -> Result<(&'t [Name], &'t [Declaration]), Error> {
        self.instances += 1;
        if depth >= DEEPEST {
            return Err(self
                .source
                .error(name.span, format!("instances are nested past the limit of {DEEPEST} levels")));
        }
        if self.instances + self.items.len() > limits::VARIABLES {
            let cause = format!("once expanded, the file is past the limit of {} declarations", limits::VARIABLES);
            return Err(self.source.error(name.span, cause));
        }
        self.modules.get(name.text.as_str()).copied().ok_or_else(|| {
            let hint = nearest(&name.text, self.modules.keys().copied());
            self.source.error(name.span, format!("unknown module `{}`{hint}", name.text))
        })
    }

    /// Collects the names that a body declares, with those of its instances that have no prefix.
    fn declared(&mut self, body: &'t [Declaration], depth: usize, names: &mut FxHashSet<&'t str>) -> Result<(), Error> {
        for declaration in body {
            let name = match declaration {
                Declaration::Type(name, members) => {
                    names.extend(members.iter().map(|member| member.text.as_str()));
                    name
                }
                Declaration::Symbol(symbol) => &symbol.name,
                Declaration::Action(action) => &action.name,
                Declaration::Object { name, .. } | Declaration::Instance { prefix: Some(name), .. } => name,
                Declaration::Instance { module, .. } => {
                    let (_, inner) = self.module(module, depth)?;
                    self.declared(inner, depth + 1, names)?;
                    continue;
                }
                _ => continue,
            };
            names.extend(name.text.split('.').next());
        }
        Ok(())
    }

    fn inner(
        &mut self,
        outer: &Rc<Namespace>,
        prefix: Option<&Name>,
        body: &'t [Declaration],
    ) -> Result<Namespace, Error> {
        let (mut names, mut renamed) = (FxHashSet::default(), FxHashMap::default());
        if let Some(prefix) = prefix {
            self.declared(body, outer.depth, &mut names)?;
            renamed.extend(names.into_iter().map(|name| (name.to_owned(), format!("{}.{name}", prefix.text))));
        }
        Ok(Namespace { outer: Some(outer.clone()), renamed, is_trusted: outer.is_trusted, depth: outer.depth + 1 })
    }

    fn add(&mut self, body: &'t [Declaration], namespace: &Rc<Namespace>) -> Result<(), Error> {
        for declaration in body {
            match declaration {
                Declaration::Module { name, .. } if namespace.depth > 0 => {
                    return Err(self.source.error(name.span, "a module inside a module or an object is not supported"));
                }
                Declaration::Module { name, parameters, body } => {
                    if self.modules.insert(&name.text, (parameters, body)).is_some() {
                        return Err(self
                            .source
                            .error(name.span, format!("the module `{}` is declared twice", name.text)));
                    }
                }
                Declaration::Object { name, is_trusted, body } => {
                    let mut inner = self.inner(namespace, Some(name), body)?;
                    inner.is_trusted |= is_trusted;
                    self.add(body, &Rc::new(inner))?;
                }
                Declaration::Instance { prefix, module, arguments } => {
                    let (parameters, body) = self.module(module, namespace.depth)?;
                    if parameters.len() != arguments.len() {
                        let (wanted, given) = (parameters.len(), arguments.len());
                        let cause = format!("the module `{}` has {wanted} parameters, not {given}", module.text);
                        return Err(self.source.error(module.span, cause));
                    }
                    let mut inner = self.inner(namespace, prefix.as_ref(), body)?;
                    inner.renamed.extend(
                        parameters.iter().zip(arguments).map(|(old, new)| (old.text.clone(), new.text.clone())),
                    );
                    self.add(body, &Rc::new(inner))?;
                }
                _ => self.items.push((namespace.clone(), declaration)),
            }
        }
        Ok(())
    }
}
