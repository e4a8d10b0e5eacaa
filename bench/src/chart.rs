//! Draws each row's ratio as a dot, and each table's geometric mean as a bar.

use std::error::Error;
use std::path::Path;

use plotters::prelude::*;

use crate::allocator;
use crate::harness::geometric_mean;

const BAR: RGBColor = RGBColor(158, 202, 225);
const DOT: RGBColor = RGBColor(8, 69, 148);

pub fn draw(path: &Path, tables: &[(&str, Vec<f64>)]) -> Result<(), Box<dyn Error>> {
    let canvas = SVGBackend::new(path, (820, 90 + 30 * tables.len() as u32)).into_drawing_area();
    canvas.fill(&WHITE)?;
    let most =
        tables.iter().flat_map(|(_, ratios)| ratios).fold(2.0, |most, ratio| ratio.max(most));
    let mut chart = ChartBuilder::on(&canvas)
        .caption(format!("colmerge over the best peer ({})", allocator::NAME), ("sans-serif", 20))
        .margin(12)
        .x_label_area_size(40)
        .y_label_area_size(290)
        .build_cartesian_2d(0.0..most.ceil(), tables.len() as f64 - 0.5..-0.5)?;
    let label = |line: &f64| match tables.get(line.round() as usize) {
        Some((topic, ratios)) => format!("{topic}: {:.1}x", geometric_mean(ratios)),
        None => String::new(),
    };
    (chart.configure_mesh().disable_y_mesh().max_light_lines(0).label_style(("sans-serif", 15)))
        .x_desc("each dot is one input, each bar their geometric mean; left of the line is a loss")
        .x_label_formatter(&|ratio| format!("{ratio:.0}x"))
        .x_labels(most.ceil() as usize + 1)
        .y_labels(tables.len() + 1)
        .y_label_formatter(&label)
        .draw()?;
    for (line, (_, ratios)) in (0..).map(f64::from).zip(tables) {
        let bar = [(0.0, line - 0.35), (geometric_mean(ratios), line + 0.35)];
        chart.draw_series([Rectangle::new(bar, BAR.filled())])?;
        chart.draw_series(
            ratios.iter().map(|&ratio| Circle::new((ratio, line), 3, DOT.mix(0.6).filled())),
        )?;
    }
    chart
        .draw_series([PathElement::new([(1.0, -0.5), (1.0, tables.len() as f64 - 0.5)], BLACK)])?;
    Ok(canvas.present()?)
}
