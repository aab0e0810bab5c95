//! The cell styles of a workbook that is being written.

use quick_xml::escape::escape;

use super::workbook::MAIN;

/// Has the format `@`, so that text stays text when it is edited, too.
pub const TEXT: usize = 1;
pub const HEADER: usize = 2;
const FIRST_OWN_STYLE: usize = 3;
/// The ids below this are Excel's own.
const FIRST_OWN_FORMAT: usize = 164;

#[derive(Default)]
pub struct Styles {
    formats: Vec<String>,
}

impl Styles {
    pub fn with_format(&mut self, code: String) -> usize {
        if code == "General" {
            return 0;
        }
        let known = self.formats.iter().position(|other| *other == code);
        FIRST_OWN_STYLE
            + known.unwrap_or_else(|| {
                self.formats.push(code);
                self.formats.len() - 1
            })
    }

    pub fn xml(&self) -> String {
        let style = |format: usize, font: usize| {
            format!(
                "<xf numFmtId=\"{format}\" fontId=\"{font}\" fillId=\"0\" borderId=\"0\" xfId=\"0\" \
                 applyNumberFormat=\"1\" applyFont=\"1\"/>"
            )
        };
        let (mut formats, mut styles) = (String::new(), style(0, 0) + &style(49, 0) + &style(49, 1));
        for (id, code) in (FIRST_OWN_FORMAT..).zip(&self.formats) {
            formats += &format!("<numFmt numFmtId=\"{id}\" formatCode=\"{}\"/>", escape(code));
            styles += &style(id, 0);
        }
        if !formats.is_empty() {
            formats = format!("<numFmts count=\"{}\">{formats}</numFmts>", self.formats.len());
        }
        let (font, count) = ("<sz val=\"11\"/><name val=\"Calibri\"/>", FIRST_OWN_STYLE + self.formats.len());
        format!(
            "<styleSheet xmlns=\"{MAIN}\">{formats}\
             <fonts count=\"2\"><font>{font}</font><font><b/>{font}</font></fonts>\
             <fills count=\"2\"><fill><patternFill patternType=\"none\"/></fill>\
             <fill><patternFill patternType=\"gray125\"/></fill></fills>\
             <borders count=\"1\"><border><left/><right/><top/><bottom/><diagonal/></border></borders>\
             <cellStyleXfs count=\"1\"><xf numFmtId=\"0\" fontId=\"0\" fillId=\"0\" borderId=\"0\"/></cellStyleXfs>\
             <cellXfs count=\"{count}\">{styles}</cellXfs>\
             <cellStyles count=\"1\"><cellStyle name=\"Normal\" xfId=\"0\" builtinId=\"0\"/></cellStyles></styleSheet>"
        )
    }
}
