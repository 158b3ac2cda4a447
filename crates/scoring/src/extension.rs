//! Methodologies of the operator's own, which may give only what differs from a built-in one.

use assay_model::{Signal, text};
use rust_decimal::Decimal;
use strum::VariantNames;
use toml::{Table, Value};

use crate::definition::Definition;
use crate::number::{exact, round_half_up};
use crate::{DefinitionError, Methodology, operational};

impl Methodology {
    /// Reads a definition, whole or one that `extends` one of `bases`, and refuses facts that no index measures.
    pub fn parse_own(source: &str, bases: &[Self]) -> Result<Self, DefinitionError> {
        let own: Table = toml::from_str(source)?;
        let name = text::excerpt(own.get("name").and_then(Value::as_str).unwrap_or_default(), 80);
        let invalid = |flaw: String| DefinitionError::Invalid { name: name.clone(), flaw };
        if name.is_empty() || bases.iter().any(|base| base.name() == name) {
            return Err(invalid("it needs a `name` that no other has".to_owned()));
        }
        let methodology = match own.get("extends").map(|base| base.as_str().unwrap_or_default()) {
            None => Self::parse(source)?,
            Some(wanted) => {
                let base = bases.iter().find(|base| base.name() == wanted);
                let base =
                    base.ok_or_else(|| invalid(text::unknown("methodology", wanted, bases.iter().map(Self::name))))?;
                let whole = extend(toml::from_str(base.source())?, own.clone(), &name, wanted).map_err(invalid)?;
                // A line number would be of the merged text, which nobody has seen.
                Self::parse(&whole.to_string()).map_err(|error| match error {
                    DefinitionError::Syntax(error) => invalid(error.message().to_owned()),
                    other => other,
                })?
            }
        };
        let is_of_probes = methodology.population().is_none();
        let kin = bases
            .iter()
            .filter(|base| if is_of_probes { base.name() == operational::NAME } else { base.population().is_some() });
        let signals = Signal::VARIANTS.iter().copied().filter(|_| !is_of_probes);
        let known: Vec<&str> = kin.flat_map(|base| base.0.facts.keys().map(String::as_str)).chain(signals).collect();
        match methodology.0.facts.keys().find(|fact| !known.contains(&fact.as_str())) {
            Some(fact) => Err(invalid(text::unknown("fact", fact, known))),
            None => Ok(methodology),
        }
    }

    /// The same with other weights for the components named. All are then scaled to add up as they did, and
    /// those with none are left out, as they are from a file.
    pub fn with_weights(&self, weights: &[(String, f64)]) -> Result<Self, String> {
        let mut definition = self.0.clone();
        for (name, weight) in weights {
            let unknown = || text::unknown("component", name, self.0.components.iter().map(|it| it.name.as_str()));
            let component = definition.components.iter_mut().find(|it| it.name == *name).ok_or_else(unknown)?;
            let sound = Some(*weight).filter(|weight| (0.0..=1e6).contains(weight));
            component.weight.0 =
                exact(sound.ok_or_else(|| format!("the weight of `{name}` is not from 0 to 1000000"))?);
        }
        let (total, sum) =
            (definition.total_weight.0, definition.components.iter().map(|it| it.weight.0).sum::<Decimal>());
        // Rounding where each ends, and not each one, keeps their sum exact.
        let (mut so_far, mut last_end) = (Decimal::ZERO, Decimal::ZERO);
        for component in &mut definition.components {
            so_far += component.weight.0;
            let end = round_half_up((so_far * total).checked_div(sum).ok_or("some weight must be above 0")?, 6);
            component.weight.0 = end - std::mem::replace(&mut last_end, end);
        }
        let kept = definition.components.iter().filter(|it| !it.weight.0.is_zero() || definition.refers_to(&it.name));
        Ok(Self(Definition { components: kept.cloned().collect(), ..definition }))
    }
}

fn extend(mut whole: Table, mut own: Table, name: &str, base: &str) -> Result<Table, String> {
    let fresh =
        [("title", name.to_owned()), ("version", "1.0".to_owned()), ("summary", format!("A variation of {base}."))];
    whole.extend(fresh.map(|(key, text)| (key.to_owned(), text.into())));
    whole.insert(
        "credit".to_owned(),
        format!("Made by this index's operator from {base}, which has its own credits.").into(),
    );
    whole.remove("changelog");
    whole.extend(own.remove("extends").map(|base| ("based_on".to_owned(), base)));

    let mut components: Vec<Table> = take(&mut whole, "components")?;
    for change in take::<Vec<Table>>(&mut own, "components")? {
        match components.iter_mut().find(|known| known.get("name") == change.get("name")) {
            Some(known) => known.extend(change),
            None => components.push(change),
        }
    }
    for (wanted, weight) in take::<Table>(&mut own, "weights")? {
        let names: Vec<&str> =
            components.iter().map(|it| it.get("name").and_then(Value::as_str).unwrap_or_default()).collect();
        let at =
            names.iter().position(|name| *name == wanted).ok_or_else(|| text::unknown("component", &wanted, names))?;
        components[at].insert("weight".to_owned(), weight);
    }

    let mut facts: Table = take(&mut whole, "facts")?;
    facts.extend(take::<Table>(&mut own, "facts")?);
    whole.extend(
        own.into_iter().chain([("components".to_owned(), components.into()), ("facts".to_owned(), facts.into())]),
    );
    drop_weightless(&mut whole);
    Ok(whole)
}

/// A component with no weight is left out, unless something else needs it.
fn drop_weightless(whole: &mut Table) {
    // If it cannot be read, the caller says why.
    let definition = whole.clone().try_into::<Definition>().ok();
    let is_needed = |name: &str| definition.as_ref().is_some_and(|definition| definition.refers_to(name));
    let is_weightless =
        |it: &Value| [Value::Integer(0), Value::Float(0.0)].iter().any(|zero| it.get("weight") == Some(zero));
    if let Some(Value::Array(components)) = whole.get_mut("components") {
        components.retain(|it| !is_weightless(it) || it.get("name").and_then(Value::as_str).is_some_and(is_needed));
    }
}

fn take<T: serde::de::DeserializeOwned + Default>(table: &mut Table, key: &str) -> Result<T, String> {
    table
        .remove(key)
        .map_or(Ok(T::default()), |value| value.try_into().map_err(|error| format!("`{key}`: {}", error.message())))
}
