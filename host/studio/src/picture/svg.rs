//! A picture as a file of SVG.

use std::fmt::Write;

use quick_xml::escape::escape;

use super::{Arrow, Figure};

const STYLE: &str = "text{font:11px system-ui,sans-serif;fill:#5b6675}.title{font-size:13px;font-weight:600;fill:#17202b}\
rect{fill:#fff;stroke:#aab4c0}.container>rect{fill:#f3f5f8}.flow>rect{fill:#eef4fb}.package>rect{stroke:none}\
.handler>rect,.optional{stroke-dasharray:5 4}path{fill:none;stroke:#4d7fc4;stroke-width:1.6;marker-end:url(#head)}\
.success{stroke:#2a8a52}.failure,.error{stroke:#cf3b3b}.completion{stroke:#5b6675}.label{text-anchor:middle;\
paint-order:stroke;stroke:#fff;stroke-width:3}";

impl Figure {
    pub fn svg(&self) -> String {
        let [width, height] = self.size.map(|length| length + 2.0);
        let mut text = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"-1 -1 {width} {height}\">\n\
             <style>{STYLE}</style>\n<marker id=\"head\" viewBox=\"0 0 8 8\" refX=\"8\" refY=\"4\" markerWidth=\"5\" \
             markerHeight=\"5\" orient=\"auto\"><polygon points=\"0,0 8,4 0,8\" fill=\"#5b6675\"/></marker>\n"
        );
        self.write_svg(&mut text).ok();
        text + "</svg>\n"
    }

    fn write_svg(&self, text: &mut String) -> std::fmt::Result {
        let ([x, y], [width, height], handler) = (self.place, self.size, if self.is_handler { " handler" } else { "" });
        writeln!(text, r#"<g class="{}{handler}" transform="translate({x} {y})">"#, self.role)?;
        writeln!(text, r#"<rect width="{width}" height="{height}" rx="8"/>"#)?;
        let (title, subtitle) = (escape(&self.title), escape(&self.subtitle));
        let below = if self.is_frame() { r#"dx="10""# } else { r#"x="14" dy="16""# };
        writeln!(
            text,
            r#"<text x="14" y="21"><tspan class="title">{title}</tspan><tspan {below}>{subtitle}</tspan></text>"#
        )?;
        self.children.iter().try_for_each(|child| child.write_svg(text))?;
        for arrow in &self.arrows {
            let ([x, y], optional) = (arrow.label_place, if arrow.is_optional { " optional" } else { "" });
            writeln!(text, r#"<path class="{}{optional}" d="{}"/>"#, arrow.role, curve(arrow, self.role == "flow"))?;
            let tree = arrow.tree.map(|tree| format!("tree {tree}")).unwrap_or_default();
            let above = if self.role == "flow" { -6.0 } else { 4.0 };
            for (label, y) in [(&arrow.label, y + above), (&tree, y + 14.0)].into_iter().filter(|own| !own.0.is_empty())
            {
                writeln!(text, r#"<text class="label" x="{x}" y="{y}">{}</text>"#, escape(label))?;
            }
        }
        writeln!(text, "</g>")
    }
}

/// Through each point, level with the direction of the layout there.
fn curve(arrow: &Arrow, is_across: bool) -> String {
    let step = |pair: &[[f64; 2]]| {
        let ([x0, y0], [x1, y1]) = (pair[0], pair[1]);
        let (x, y) = (f64::midpoint(x0, x1), f64::midpoint(y0, y1));
        if is_across { format!("C{x} {y0} {x} {y1} {x1} {y1}") } else { format!("C{x0} {y} {x1} {y} {x1} {y1}") }
    };
    arrow.points.iter().take(1).map(|[x, y]| format!("M{x} {y}")).chain(arrow.points.windows(2).map(step)).collect()
}
