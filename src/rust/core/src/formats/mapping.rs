//! Builds a plan from a user-specified column mapping, such as `c(chr = 1, pos = 2, percent = 3)`.

use super::column_names::ROLES;
use super::locator::{Base, Locator};
use super::plan::Plan;
use super::preview::Table;
use super::sequencing::counts;
use super::table::{SampleColumns, plan_samples};
use crate::{ParseError, Result};

#[derive(Clone, Copy)]
pub enum ColumnRef<'a> {
    Index(usize),
    Name(&'a str),
}

pub(super) fn build_plan(table: &Table, columns: &[(&str, ColumnRef)]) -> Result<Plan> {
    let resolve = |&(role, column)| {
        let (index, text) = match column {
            ColumnRef::Index(index) => {
                (Some(index).filter(|&column| column < table.width), (index + 1).to_string())
            }
            ColumnRef::Name(name) => {
                (table.select_columns(|column| column.name == name).first().copied(), name.into())
            }
        };
        index.map(|index| (role, index)).ok_or(ParseError::UnknownColumn(text))
    };
    let columns: Vec<(&str, usize)> = columns.iter().map(resolve).collect::<Result<_, _>>()?;
    let select = |role: &'static str| {
        columns.iter().filter(move |entry| entry.0 == role).map(|entry| entry.1)
    };
    let roles @ [coordinates @ .., id] = ROLES.map(|role| select(role).next());
    let (locator, beta_count) =
        (Locator::from_roles(table, &roles, Base::Zero), select("betas").count());
    if beta_count == 0 {
        return counts::plan_columns(table, locator, counts::ROLES.map(|role| select(role).next()));
    } else if locator.is_none() && coordinates.iter().any(Option::is_some) {
        return Err(ParseError::IncompleteMapping(
            "both `chr` and one of `pos` and `start`, or neither",
        )
        .into());
    }
    let name_sample = |column: usize| match beta_count {
        _ if table.has_header => table[column].name.clone(),
        1 => table.derive_sample_name(),
        _ => format!("{}_{}", table.derive_sample_name(), column + 1),
    };
    let samples = select("betas").map(|column| SampleColumns {
        name: name_sample(column),
        column,
        pair: None,
    });
    plan_samples(table, id, locator, samples.collect(), vec![])
}
