//! Sets of official clients.

use std::ops::{BitAnd, BitOr};

use assay_model::Sdk;
use strum::VariantArray;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Clients(u8);

pub(crate) const NONE: Clients = Clients(0);
pub(crate) const TYPESCRIPT_1: Clients = Clients::only(Sdk::McpTypeScript1);
pub(crate) const TYPESCRIPT_2: Clients = Clients::only(Sdk::McpTypeScript2);
pub(crate) const TYPESCRIPT: Clients = TYPESCRIPT_1.and(TYPESCRIPT_2);
pub(crate) const PYTHON_1: Clients = Clients::only(Sdk::McpPython1);
/// The one that speaks 2026-07-28 without being told to.
pub(crate) const PYTHON_2: Clients = Clients::only(Sdk::McpPython2);
pub(crate) const PYTHON: Clients = PYTHON_1.and(PYTHON_2);
pub(crate) const MCP: Clients = TYPESCRIPT.and(PYTHON);

pub(crate) const A2A_JAVASCRIPT: Clients = Clients::only(Sdk::A2aJavaScript1);
/// It counts only for agents from before 1.0.
pub(crate) const A2A_PYTHON_0: Clients = Clients::only(Sdk::A2aPython0);
pub(crate) const A2A_PYTHON_1: Clients = Clients::only(Sdk::A2aPython1);
pub(crate) const A2A_PYTHON: Clients = A2A_PYTHON_0.and(A2A_PYTHON_1);
pub(crate) const A2A_1: Clients = A2A_JAVASCRIPT.and(A2A_PYTHON_1);
pub(crate) const A2A: Clients = A2A_JAVASCRIPT.and(A2A_PYTHON);

pub(crate) const ALL: Clients = MCP.and(A2A);

impl Clients {
    const fn only(sdk: Sdk) -> Self {
        Self(1 << sdk as u8)
    }

    pub const fn and(self, others: Self) -> Self {
        Self(self.0 | others.0)
    }

    pub const fn except(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }

    /// These if `condition` holds, and otherwise none.
    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { NONE }
    }

    pub fn is_empty(self) -> bool {
        self == NONE
    }

    pub fn iter(self) -> impl Iterator<Item = Sdk> {
        Sdk::VARIANTS.iter().copied().filter(move |sdk| !(self & Self::only(*sdk)).is_empty())
    }
}

impl BitOr for Clients {
    type Output = Self;

    fn bitor(self, others: Self) -> Self {
        self.and(others)
    }
}

impl BitAnd for Clients {
    type Output = Self;

    fn bitand(self, others: Self) -> Self {
        Self(self.0 & others.0)
    }
}

impl FromIterator<Sdk> for Clients {
    fn from_iter<I: IntoIterator<Item = Sdk>>(sdks: I) -> Self {
        sdks.into_iter().map(Self::only).fold(NONE, Self::and)
    }
}
