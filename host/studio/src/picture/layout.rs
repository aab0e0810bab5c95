//! Sizes and places. Each container is laid out alone, since no arrow leaves one: tasks downwards, and flows to the right.

use dagre::graph::{Graph, GraphOptions};
use dagre::layout::types::LabelPos;
use dagre::{EdgeLabel, LayoutOptions, NodeLabel, RankDir};

use super::{Figure, Point, shortened};

const BOX_HEIGHT: f64 = 48.0;
const HEADING: f64 = 34.0;
const PADDING: f64 = 16.0;
/// No font is at hand to measure, so these are generous.
const TITLE_LETTER: f64 = 8.0;
const SMALL_LETTER: f64 = 6.5;
/// Room for a count of rows.
const COUNT_WIDTH: f64 = 62.0;
/// The library's time grows faster than the graph, so a container with more boxes and arrows is a plain grid.
const MOST_ARRANGED: usize = 1500;

fn letters(text: &str) -> f64 {
    text.chars().map(|letter| if letter > '\u{2e80}' { 1.7 } else { 1.0 }).sum()
}

pub fn arrange(figure: &mut Figure) {
    figure.children.iter_mut().for_each(arrange);
    (figure.title, figure.subtitle) = (shortened(&figure.title, 48), shortened(&figure.subtitle, 48));
    let (title, subtitle) = (letters(&figure.title) * TITLE_LETTER, letters(&figure.subtitle) * SMALL_LETTER);
    let (own, top) = match figure.is_frame() {
        true => (title + subtitle + 5.0 * PADDING, HEADING),
        false => ((title + PADDING).max(subtitle).max(80.0) + 2.0 * PADDING, BOX_HEIGHT),
    };
    if figure.children.is_empty() {
        figure.size = [own, BOX_HEIGHT];
        return;
    }
    let is_large = figure.children.len() + figure.arrows.len() > MOST_ARRANGED;
    if is_large {
        in_a_grid(figure)
    } else {
        in_layers(figure)
    }
    let corners =
        figure.children.iter().flat_map(|own| [own.place, [0, 1].map(|axis| own.place[axis] + own.size[axis])]);
    let labels = figure.arrows.iter().flat_map(|arrow| {
        [-0.5, 0.5]
            .map(|side| [arrow.label_place[0] + side * letters(&arrow.label) * SMALL_LETTER, arrow.label_place[1]])
    });
    let points: Vec<Point> =
        corners.chain(labels).chain(figure.arrows.iter().flat_map(|own| own.points.clone())).collect();
    let [least, most] = [f64::min, f64::max]
        .map(|pick| [0, 1].map(|axis| points.iter().map(|own| own[axis]).reduce(pick).unwrap_or(0.0)));
    figure.size =
        [own.max(most[0] - least[0] + 2.0 * PADDING), top + most[1] - least[1] + PADDING + 4.0].map(f64::round);
    let shift = [(figure.size[0] - most[0] - least[0]) / 2.0, top + 4.0 - least[1]];
    let arrows = figure.arrows.iter_mut().flat_map(|arrow| arrow.points.iter_mut().chain([&mut arrow.label_place]));
    for point in arrows.chain(figure.children.iter_mut().map(|child| &mut child.place)) {
        *point = [0, 1].map(|axis| (point[axis] + shift[axis]).round());
    }
}

fn in_layers(figure: &mut Figure) {
    let is_flow = figure.role == "flow";
    let mut graph = Graph::with_options(GraphOptions { directed: true, multigraph: true, compound: false });
    for (position, Figure { size: [width, height], .. }) in figure.children.iter().enumerate() {
        graph
            .set_node(position.to_string(), Some(NodeLabel { width: *width, height: *height, ..NodeLabel::default() }));
    }
    for (position, arrow) in figure.arrows.iter().enumerate() {
        let width = (letters(&arrow.label) * SMALL_LETTER).max(if is_flow { COUNT_WIDTH } else { 1.0 });
        let height = if is_flow { 30.0 } else { 12.0 };
        let label = EdgeLabel { width, height, labelpos: LabelPos::Center, ..EdgeLabel::default() };
        graph.set_edge(arrow.from.to_string(), arrow.to.to_string(), Some(label), Some(&position.to_string()));
    }
    let rankdir = if is_flow { RankDir::LR } else { RankDir::TB };
    let options = LayoutOptions { rankdir, nodesep: 20.0, ranksep: 26.0, edgesep: 10.0, ..LayoutOptions::default() };
    dagre::layout(&mut graph, Some(options));
    for (position, child) in figure.children.iter_mut().enumerate() {
        let middle = graph.node(&position.to_string()).map_or([None; 2], |node| [node.x, node.y]);
        child.place = [0, 1].map(|axis| middle[axis].unwrap_or(0.0) - child.size[axis] / 2.0);
    }
    for (position, arrow) in figure.arrows.iter_mut().enumerate() {
        let edge = graph.edge(&arrow.from.to_string(), &arrow.to.to_string(), Some(&position.to_string()));
        let Some(edge) = edge else { continue };
        arrow.label_place = [edge.x, edge.y].map(|own| own.unwrap_or(0.0));
        let bends = edge.points.iter().skip(1).take(edge.points.len().saturating_sub(2)).map(|own| [own.x, own.y]);
        let (from, to) = (&figure.children[arrow.from], &figure.children[arrow.to]);
        let (bends, along): (Vec<Point>, _) = (bends.collect(), usize::from(!is_flow));
        let ends = [(from, 1.0, bends.first()), (to, 0.0, bends.last())];
        let [start, end] =
            ends.map(|(own, side, toward)| on_side(own, along, side, *toward.unwrap_or(&arrow.label_place)));
        arrow.points = [vec![start], bends, vec![end]].concat();
    }
}

/// The point of a box's near (0) or far (1) side that is closest to another, away from its corners.
fn on_side(figure: &Figure, along: usize, side: f64, toward: Point) -> Point {
    let (mut point, across) = (toward, 1 - along);
    point[along] = figure.place[along] + side * figure.size[along];
    point[across] =
        toward[across].clamp(figure.place[across] + PADDING, figure.place[across] + figure.size[across] - PADDING);
    point
}

fn in_a_grid(figure: &mut Figure) {
    let cell = [0, 1].map(|axis| figure.children.iter().map(|own| own.size[axis]).fold(0.0, f64::max) + 80.0);
    let across = figure.children.len().isqrt();
    for (position, child) in figure.children.iter_mut().enumerate() {
        child.place = [(position % across) as f64 * cell[0], (position / across) as f64 * cell[1]];
    }
    for arrow in &mut figure.arrows {
        let (from, to) = (&figure.children[arrow.from], &figure.children[arrow.to]);
        arrow.points = vec![on_side(from, 0, 1.0, to.place), on_side(to, 0, 0.0, from.place)];
        arrow.label_place = [0, 1].map(|axis| f64::midpoint(arrow.points[0][axis], arrow.points[1][axis]));
    }
}
