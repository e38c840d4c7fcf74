//! Typed access to the parts of an object, a set and its pods. The values stay nodes, so that a finding has their origins.
//!
//! A test holds each key against the type that it is a field of: a misspelt one would read as "not set", and silence a rule.

macro_rules! views {
    ($($view:ident $(of $source:path)? {$($method:ident: $key:literal $(as $inner:ident)?,)*})*) => {
        $(
            #[derive(Clone, Copy)]
            pub struct $view<'a>(pub &'a Node);

            impl<'a> $view<'a> {
                #[cfg(test)]
                pub const KEYS: &'static [&'static str] = &[$($key),*];

                $(views!(@method $method $key $($inner)?);)*

                pub fn is_null(self) -> bool {
                    self.0.is_null()
                }

                pub fn is_present(self) -> bool {
                    self.0.is_present()
                }

                pub fn is_empty(self) -> bool {
                    self.0.is_empty()
                }
            }

            impl From<$view<'_>> for Node {
                fn from(view: $view<'_>) -> Self {
                    view.0.clone()
                }
            }
        )*

        #[test]
        fn every_key_is_a_field_of_its_type() {
            $($(
                let schema = schemars::schema_for!($source);
                for key in $view::KEYS {
                    assert!(schema.as_value()["properties"].get(key).is_some(), "{key}");
                }
            )?)*
        }
    };
    (@method $method:ident $key:literal) => {
        pub fn $method(self) -> &'a Node {
            &self.0[$key]
        }
    };
    (@method $method:ident $key:literal $inner:ident) => {
        pub fn $method(self) -> $inner<'a> {
            $inner(&self.0[$key])
        }
    };
}

mod fleet;
mod gitops;
mod object;
mod pod;
mod rbac;
mod set;

pub use fleet::*;
pub use gitops::*;
pub use object::*;
pub use pod::*;
pub use rbac::*;
pub use set::*;
