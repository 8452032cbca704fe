//! Stand-ins for a component's imports: functions that do nothing and return their type's zero.

use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, Linker, LinkerInstance, Resource, ResourceType, Type, Val};
use wasmtime::{AsContextMut, Engine, Result, StoreContextMut, bail};

use crate::host::{self, Host, Refusal};

/// What a stand-in's resources are.
struct Handle;

struct Stubs<'e> {
    engine: &'e Engine,
    /// An interface lists the resources that it uses from others, which must not be defined again.
    resources: Vec<ResourceType>,
    names: Vec<String>,
}

/// Defines every import that is not WASI's, and names them.
pub fn define(linker: &mut Linker<Host>, component: &Component) -> Result<Vec<String>> {
    let mut stubs = Stubs { engine: component.engine(), resources: Vec::new(), names: Vec::new() };
    for (name, import) in component.component_type().imports(stubs.engine) {
        let mut root = linker.root();
        stubs.visit((!host::is_provided(name)).then_some(&mut root), name, name, import.ty)?;
    }
    Ok(stubs.names)
}

impl Stubs<'_> {
    /// Without a linker, only notes resources.
    fn visit(
        &mut self,
        linker: Option<&mut LinkerInstance<Host>>,
        name: &str,
        path: &str,
        item: ComponentItem,
    ) -> Result<()> {
        match (item, linker) {
            (ComponentItem::ComponentInstance(interface), linker) => {
                let mut linker = linker.map(|linker| linker.instance(name)).transpose()?;
                for (name, export) in interface.exports(self.engine) {
                    self.visit(linker.as_mut(), name, &format!("{path}#{name}"), export.ty)?;
                }
            }
            (ComponentItem::Resource(resource), linker) if !self.resources.contains(&resource) => {
                self.resources.push(resource);
                if let Some(linker) = linker {
                    linker.resource(name, ResourceType::host::<Handle>(), |_, _| Ok(()))?;
                    self.names.push(path.to_owned());
                }
            }
            (ComponentItem::ComponentFunc(_), Some(linker)) => {
                let refusal = Refusal::Stub(path.to_owned());
                linker.func_new(name, move |mut store, signature, arguments, results| {
                    store.data_mut().refusals.insert(refusal.clone());
                    arguments.iter().try_for_each(|argument| release(argument, &mut store))?;
                    for (result, ty) in results.iter_mut().zip(signature.results()) {
                        *result = zero(&ty, &mut store)?;
                    }
                    Ok(())
                })?;
                self.names.push(path.to_owned());
            }
            _ => {}
        }
        Ok(())
    }
}

/// A function must let go of the resources that it borrowed before it returns.
fn release(argument: &Val, store: &mut StoreContextMut<Host>) -> Result<()> {
    match argument {
        Val::Resource(resource) => resource.resource_drop(store.as_context_mut()),
        Val::List(items) | Val::Tuple(items) => items.iter().try_for_each(|item| release(item, store)),
        Val::Record(fields) => fields.iter().try_for_each(|(_, field)| release(field, store)),
        Val::Option(Some(inner)) | Val::Variant(_, Some(inner)) | Val::Result(Ok(Some(inner)) | Err(Some(inner))) => {
            release(inner, store)
        }
        _ => Ok(()),
    }
}

/// Zero, empty, `none`, `ok` or the first case.
fn zero(ty: &Type, store: &mut StoreContextMut<Host>) -> Result<Val> {
    let mut payload = |ty: Option<Type>| ty.map(|ty| zero(&ty, store).map(Box::new)).transpose();
    Ok(match ty {
        Type::Bool => Val::Bool(false),
        Type::S8 => Val::S8(0),
        Type::U8 => Val::U8(0),
        Type::S16 => Val::S16(0),
        Type::U16 => Val::U16(0),
        Type::S32 => Val::S32(0),
        Type::U32 => Val::U32(0),
        Type::S64 => Val::S64(0),
        Type::U64 => Val::U64(0),
        Type::Float32 => Val::Float32(0.0),
        Type::Float64 => Val::Float64(0.0),
        Type::Char => Val::Char('\0'),
        Type::String => Val::String(String::new()),
        Type::List(_) => Val::List(Vec::new()),
        Type::Flags(_) => Val::Flags(Vec::new()),
        Type::Option(_) => Val::Option(None),
        Type::Result(result) => Val::Result(Ok(payload(result.ok())?)),
        Type::Enum(cases) if let Some(first) = cases.names().next() => Val::Enum(first.to_owned()),
        Type::Variant(cases) if let Some(first) = cases.cases().next() => {
            Val::Variant(first.name.to_owned(), payload(first.ty)?)
        }
        Type::Tuple(tuple) => Val::Tuple(tuple.types().map(|ty| zero(&ty, store)).collect::<Result<_>>()?),
        Type::Record(record) => {
            let fields = record.fields().map(|field| Ok((field.name.to_owned(), zero(&field.ty, store)?)));
            Val::Record(fields.collect::<Result<_>>()?)
        }
        Type::Own(_) => Val::Resource(Resource::<Handle>::new_own(0).try_into_resource_any(store.as_context_mut())?),
        _ => bail!("a stubbed import has a result that witness cannot make up"),
    })
}
