//go:build unix

package main

import (
	"bytes"
	"image/color"
	"math"
	"os"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

const (
	columns                 = 3
	panelWidth, panelHeight = 290, 135
)

// writePlot draws a panel for each plotted metric, if there is any.
func writePlot(path string, results []result) error {
	plot.DefaultFont = font.Font{Typeface: "Liberation", Variant: "Sans"}
	plotter.DefaultFont = plot.DefaultFont
	var panels []*plot.Plot
	for _, r := range results {
		for _, m := range r.plotted {
			p, err := panel(r, m)
			if err != nil {
				return err
			}
			panels = append(panels, p)
		}
	}
	if path == "" || len(panels) == 0 {
		return nil
	}
	tiles := draw.Tiles{
		Cols: min(columns, len(panels)), Rows: (len(panels) + columns - 1) / columns,
		PadX: 20, PadY: 20, PadTop: 10, PadBottom: 10, PadLeft: 10, PadRight: 30,
	}
	svg := vgsvg.New(vg.Length(tiles.Cols*panelWidth), vg.Length(tiles.Rows*panelHeight))
	canvas := draw.New(svg)
	canvas.SetColor(color.White) // a page may be dark
	canvas.Fill(canvas.Path())
	for i, p := range panels {
		p.Draw(tiles.At(canvas, i%columns, i/columns))
	}
	var out bytes.Buffer
	if _, err := svg.WriteTo(&out); err != nil {
		return err
	}
	// The text is laid out for Liberation Sans, and these have the same widths.
	return os.WriteFile(path, bytes.ReplaceAll(out.Bytes(), []byte("Liberation Sans"), []byte("Liberation Sans,Arial,Helvetica")), 0o644)
}

// panel has a bar for each contender's median, labelled with the spread.
func panel(r result, m metric) (*plot.Plot, error) {
	p := plot.New()
	p.Title.Text, p.Title.TextStyle.Font.Size, p.Title.Padding = r.title+"\n"+string(m), 10, 6
	var names []string
	var labels plotter.XYLabels
	for _, c := range slices.Backward(r.contenders) {
		values := r.series(c.name, m)
		value := median(values)
		if math.IsNaN(value) { // nothing ran
			value = 0
		}
		bar, err := plotter.NewBarChart(plotter.Values{value}, 12)
		if err != nil {
			return nil, err
		}
		bar.Horizontal, bar.XMin, bar.LineStyle.Width, bar.Color = true, float64(len(names)), 0, color.Gray{Y: 180}
		if c.name == solocron {
			bar.Color = color.RGBA{R: 37, G: 99, B: 235, A: 255}
		}
		p.Add(bar)
		labels.XYs, labels.Labels = append(labels.XYs, plotter.XY{X: value, Y: bar.XMin}), append(labels.Labels, spread(values))
		names = append(names, c.name)
	}
	text, err := plotter.NewLabels(labels)
	if err != nil {
		return nil, err
	}
	text.Offset = vg.Point{X: 4, Y: -3}
	p.Add(text)
	p.NominalY(names...)
	p.Y.Min, p.Y.Max = -.5, float64(len(names))-.5
	p.HideX()
	return p, nil
}
