//! A chart as plain data, and its drawing as a standalone SVG. Only this file draws.

use plotters::coord::Shift;
use plotters::prelude::{
    ChartBuilder, Circle, DrawingArea, DrawingAreaErrorKind, IntoDrawingArea, PathElement, Polygon, RGBColor,
    Rectangle, SVGBackend, Text,
};
use plotters::style::text_anchor::{HPos, Pos, VPos};
use plotters::style::{Color, FontStyle, IntoFont, TextStyle, WHITE};

use super::axis::Axis;
use super::fitting::{fit, fit_apart, title_lines};
use crate::model::TaskState;

pub type Colour = RGBColor;
pub type Point = (f64, f64);
type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// Okabe and Ito's colours, which stay apart for colour-blind readers.
pub const PALETTE: [Colour; 8] = [BLUE, RED, GREEN, PINK, ORANGE, SKY, INK, GREY];
const BLUE: Colour = RGBColor(0, 114, 178);
const RED: Colour = RGBColor(213, 94, 0);
const GREEN: Colour = RGBColor(0, 158, 115);
const PINK: Colour = RGBColor(204, 121, 167);
const ORANGE: Colour = RGBColor(230, 159, 0);
const SKY: Colour = RGBColor(86, 180, 233);
const YELLOW: Colour = RGBColor(240, 228, 66);
pub const INK: Colour = RGBColor(34, 38, 44);
pub const GREY: Colour = RGBColor(150, 154, 160);
pub const PALE: Colour = RGBColor(228, 230, 234);

// Plotters rounds to whole units, so the canvas is three times its size on the page.
pub const WIDTH: u32 = 1440;
const PLOT_HEIGHT: u32 = 780;
const MARGIN: i32 = 24;
const LINE: i32 = 60;
const FONT: u32 = 54;
/// A generous width for one character, since no font is at hand to measure.
const CHARACTER: i32 = 25;
/// The same in bold, in a font as wide as DejaVu Sans, which many Linux systems use.
const BOLD_CHARACTER: u32 = 31;

pub enum Mark {
    Line(Vec<Point>, Colour),
    Polygon(Vec<Point>, Colour),
    /// By opposite corners.
    Block([Point; 2], Colour),
    Dot(Point, Colour),
    /// A small dot, for one of many.
    Speck(Point, Colour),
    Text(Point, String, Colour),
}

pub struct Chart {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    pub marks: Vec<Mark>,
    pub legend: Vec<(String, Colour)>,
    /// Of the plot with its axes. The title and legend add to the height.
    pub size: (u32, u32),
}

impl Chart {
    pub fn new(title: impl Into<String>, x: Axis, y: Axis) -> Chart {
        Chart { title: title.into(), x, y, marks: Vec::new(), legend: Vec::new(), size: (WIDTH, PLOT_HEIGHT) }
    }

    /// The height of a plot with a name on each of its rows.
    pub fn height_for(rows: usize) -> u32 {
        200 + 68 * rows.max(3) as u32
    }

    /// Adds lines in the colours of the palette, and those with names to the legend.
    pub fn with_lines(mut self, mut lines: Vec<(String, Vec<Point>)>) -> Chart {
        // Identical lines are drawn as one, since the last would hide the others and seem to be the only one.
        if lines.len() > 1 && lines.iter().all(|line| line.1 == lines[0].1) {
            let names: Vec<&str> = lines.iter().map(|line| line.0.as_str()).collect();
            lines[0].0 = if let [a, b] = names[..] {
                format!("{a} and {b} alike")
            } else {
                format!("all {} alike", names.len())
            };
            lines.truncate(1);
        }
        for ((name, points), colour) in lines.into_iter().zip(PALETTE) {
            self.legend.extend((!name.is_empty()).then_some((name, colour)));
            self.marks.push(match points[..] {
                [only] => Mark::Dot(only, colour),
                _ => Mark::Line(points, colour),
            });
        }
        self
    }

    /// Adds means, each with its place and the half-width of its interval. Places that are numbers run
    /// across, joined by a line that breaks where there is no data. Others run down.
    pub fn add_estimates(
        &mut self,
        name: &str,
        points: &[Option<(f64, f64, Option<f64>)>],
        across: bool,
        colour: Colour,
    ) {
        for stretch in points.split(Option::is_none).filter(|it| it.len() > 1 && across) {
            let line = stretch.iter().flatten().map(|&(at, mean, _)| (at, mean));
            self.marks.push(Mark::Line(line.collect(), colour));
        }
        for &(at, mean, half) in points.iter().flatten() {
            let point = |value| if across { (at, value) } else { (value, at) };
            self.marks
                .extend(half.map(|half| Mark::Line(vec![point(mean - half), point(mean + half)], colour)));
            self.marks.push(Mark::Dot(point(mean), colour));
        }
        self.legend.extend((!name.is_empty()).then(|| (name.to_owned(), colour)));
    }

    /// Whether it needs a whole row of the page.
    pub fn is_wide(&self) -> bool {
        self.size.0 > WIDTH
    }

    /// Plotters escapes all text, so the result is safe to put in a page.
    pub fn svg(&self) -> String {
        let legend = self.legend_layout();
        let legend_height = legend.last().map_or(0, |(_, (_, y))| y + LINE);
        let title = title_lines(&self.title, self.columns());
        let top = MARGIN + LINE * title.len() as i32;
        let bottom = top + self.size.1 as i32;
        let mut svg = String::new();
        let size = (self.size.0, (bottom + legend_height + MARGIN / 2) as u32);
        let canvas = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        let draw = || -> Drawn {
            canvas.fill(&WHITE)?;
            let room = self.size.0 - 2 * MARGIN as u32;
            let longest = title.iter().map(|line| line.chars().count() as u32).max().unwrap_or(0);
            let shrunk = FONT * room / room.max(BOLD_CHARACTER * longest);
            let bold = ("sans-serif", shrunk, FontStyle::Bold).into_font().color(&INK);
            for (index, line) in (0..).zip(&title) {
                canvas.draw_text(line, &bold, (MARGIN, MARGIN + index * LINE))?;
            }
            self.draw_plot(&canvas.margin(top, size.1 as i32 - bottom, 0, 0))?;
            for ((name, (x, y)), (_, colour)) in legend.iter().zip(&self.legend) {
                let middle = bottom + y + LINE / 2;
                canvas.draw(&Rectangle::new([(*x, middle - 15), (x + 30, middle + 15)], colour.filled()))?;
                canvas.draw_text(name, &font(FONT, &INK, HPos::Left), (x + 42, middle))?;
            }
            canvas.present()
        };
        draw().expect("drawing into a string cannot fail");
        drop(canvas);
        svg
    }

    /// How many characters fit across.
    fn columns(&self) -> usize {
        (self.size.0 as i32 - 4 * MARGIN) as usize / CHARACTER as usize
    }

    /// Each name as shown, with its place below the plot.
    fn legend_layout(&self) -> Vec<(String, (i32, i32))> {
        let (mut x, mut y) = (MARGIN, 0);
        let place = |name: String| {
            let width = 72 + CHARACTER * name.chars().count() as i32;
            if x > MARGIN && x + width > self.size.0 as i32 {
                (x, y) = (MARGIN, y + LINE);
            }
            x += width;
            (name, (x - width, y))
        };
        let names: Vec<&str> = self.legend.iter().map(|(name, _)| name.as_str()).collect();
        fit_apart(&names, self.columns()).into_iter().map(place).collect()
    }

    fn draw_plot(&self, area: &Area) -> Drawn {
        let (x, y) = (
            self.x.fitted(self.columns() / self.x.ticks.len().max(2)),
            self.y.fitted(self.columns() * 2 / 5),
        );
        let (x_label, y_label) =
            (|at: &f64| x.label_at(*at).to_owned(), |at: &f64| y.label_at(*at).to_owned());
        let widest = self.y.ticks.iter().map(|(at, _)| y_label(at).chars().count()).max().unwrap_or(0);
        // A long caption is set smaller before it is cut.
        let room = (self.size.1 as i32 / CHARACTER) as usize;
        let y_caption = fit(&self.y.caption, room * 4 / 3);
        let caption_font = FONT * room as u32 / room.max(y_caption.chars().count()) as u32;
        let mut plot = ChartBuilder::on(area)
            .margin(MARGIN)
            .margin_right(3 * MARGIN)
            .x_label_area_size(2 * LINE + 12)
            .y_label_area_size(LINE + 30 + CHARACTER * widest as i32)
            .build_cartesian_2d(self.x.clone(), self.y.clone())?;
        plot.configure_mesh()
            .bold_line_style(PALE.stroke_width(2))
            .axis_style(GREY.stroke_width(2))
            .set_all_tick_mark_size(10)
            .label_style(("sans-serif", FONT, &INK))
            .x_label_formatter(&x_label)
            .y_label_formatter(&y_label)
            .x_desc(fit(&self.x.caption, self.columns() - widest - 4))
            .y_desc(y_caption)
            .axis_desc_style(("sans-serif", caption_font, &INK))
            .draw()?;
        let plot = plot.plotting_area();
        for mark in &self.marks {
            match mark {
                Mark::Line(points, colour) => {
                    plot.draw(&PathElement::new(&points[..], colour.stroke_width(5)))?
                }
                Mark::Polygon(points, colour) => plot.draw(&Polygon::new(&points[..], colour.filled()))?,
                Mark::Block(corners, colour) => plot.draw(&Rectangle::new(*corners, colour.filled()))?,
                Mark::Dot(at, colour) => plot.draw(&Circle::new(*at, 11, colour.filled()))?,
                Mark::Speck(at, colour) => plot.draw(&Circle::new(*at, 6, colour.filled()))?,
                Mark::Text(at, text, colour) => {
                    plot.draw(&Text::new(text.as_str(), *at, font(FONT * 2 / 3, colour, HPos::Center)))?;
                }
            }
        }
        Ok(())
    }
}

/// A state's name and colour, the same in every chart.
pub fn state_key(state: TaskState) -> (String, Colour) {
    let colour = match state {
        TaskState::Valid => GREEN,
        TaskState::Invalid => RED,
        TaskState::Error => ORANGE,
        TaskState::TimedOut => PINK,
        TaskState::Aborted => INK,
        TaskState::Cancelled => GREY,
        TaskState::Pending => SKY,
        TaskState::InProgress => BLUE,
        TaskState::Unsent => YELLOW,
    };
    (state.name().replace('_', " "), colour)
}

fn font(size: u32, colour: &Colour, anchor: HPos) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(colour).pos(Pos::new(anchor, VPos::Center))
}
