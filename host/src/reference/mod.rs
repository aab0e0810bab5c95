//! What is made from the components' schemas: their manual, and the schema of a package.

mod manual;
mod package;
