//! Puts one document inside another.

use penstock_sdk::Result;

use crate::tree::{self, Builder, Format, Node};

/// The document of `parent`, with the top element of `addition` as the last child of `parent`.
pub fn merge(parent: &Node, addition: &Node) -> Result<String> {
    let (root, mut builder) = (parent.root(), Builder::new(""));
    root.children().try_for_each(|child| copy_down(&child, parent, addition, &mut builder))?;
    let format = Format { doctype: root.tree.doctype.clone(), ..Format::default() };
    Ok(format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}\n", tree::write(&builder.finish(), &format)?))
}

fn copy_down(node: &Node, parent: &Node, addition: &Node, builder: &mut Builder) -> Result<()> {
    if !node.holds(parent) {
        return builder.copy(node);
    }
    builder.start_like(node)?;
    node.attributes().chain(node.children()).try_for_each(|inner| copy_down(&inner, parent, addition, builder))?;
    if node == parent {
        addition.elements().try_for_each(|top| builder.copy(&top))?;
    }
    builder.end();
    Ok(())
}
