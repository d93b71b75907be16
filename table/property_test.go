package table_test

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/noether/noether/internal/property"
	"github.com/noether/noether/table"
)

// A habit is one way of saving a log.
type habit struct {
	delimiter, lineEnd, mark, gap, layout string
	title, units, quotes, trailing        bool
	decimals                              int
}

func drawHabit(t *rapid.T) habit {
	pick := func(name string, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, name) }
	h := habit{
		delimiter: pick("delimiter", ",", ";", "\t", "|", "  "), lineEnd: pick("line end", "\n", "\r\n", "\r"), mark: pick("mark", ".", ","),
		gap: pick("gap", "", "NA", "NaN", "#N/A", "null"), layout: pick("layout", time.RFC3339, "2006-01-02T15:04", "02.01.2006_15:04:05", ""),
		title: rapid.Bool().Draw(t, "title"), units: rapid.Bool().Draw(t, "units"), quotes: rapid.Bool().Draw(t, "quotes"),
		trailing: rapid.Bool().Draw(t, "trailing"), decimals: rapid.SampledFrom([]int{0, 1, 2, 4}).Draw(t, "decimals"),
	}
	h.quotes = h.quotes || h.mark == h.delimiter
	if h.delimiter == "  " && h.gap == "" {
		h.gap = "nan"
	}
	return h
}

// save writes the rows in the given order.
func (h habit) save(values [][]float64, order []int) string {
	var text strings.Builder
	line := func(first string, cell func(j int) string) {
		cells := []string{first}
		for j := range values[0] {
			cells = append(cells, cell(j))
		}
		for j := 0; h.quotes && j < len(cells); j++ {
			cells[j] = `"` + cells[j] + `"`
		}
		if h.trailing {
			cells = append(cells, "")
		}
		text.WriteString(strings.Join(cells, h.delimiter) + h.lineEnd)
	}
	if h.title {
		text.WriteString("Report" + h.lineEnd + h.lineEnd)
	}
	line("id", func(j int) string { return fmt.Sprint("sensor", j) })
	if h.units {
		line("-", func(int) string { return "bar" })
	}
	for _, i := range order {
		label := fmt.Sprint("row-", i)
		if h.layout != "" {
			label = time.Date(2021, 1, 13, 0, i, 0, 0, time.UTC).Format(h.layout)
		}
		line(label, func(j int) string {
			if math.IsNaN(values[i][j]) {
				return h.gap
			}
			return strings.Replace(strconv.FormatFloat(values[i][j], 'f', h.decimals, 64), ".", h.mark, 1)
		})
	}
	return text.String()
}

func TestHabitsChangeNothing(t *testing.T) {
	property.Check(t, 100, func(t *rapid.T) {
		h := drawHabit(t)
		width := rapid.IntRange(1, 5).Draw(t, "width")
		values := make([][]float64, rapid.IntRange(2, 30).Draw(t, "rows"))
		order := make([]int, len(values))
		for i := range values {
			order[i] = i
			for range width {
				x := float64(2*rapid.IntRange(-40, 40).Draw(t, "value")) / math.Pow10(h.decimals)
				if i > 0 && rapid.IntRange(0, 4).Draw(t, "gap") == 0 {
					x = math.NaN()
				}
				values[i] = append(values[i], x)
			}
		}
		if h.layout != "" && rapid.Bool().Draw(t, "shuffled") {
			order = rapid.Permutation(order).Draw(t, "order")
		}
		text := h.save(values, order)
		t.Logf("%q", text)
		log, err := tryText(text, table.Options{})
		must(t, err)
		defer log.Close()
		equal(t, fmt.Sprint(log.Layout().Names()[0], scanAll(t, log).Values), fmt.Sprint("sensor0", slices.Concat(values...)))
		equal(t, rewrite(t, log, table.Output{}, nan), text)

		for _, row := range values {
			for j, x := range row {
				if math.IsNaN(x) {
					row[j] = 4
				}
			}
		}
		unquote := strings.NewReplacer(`"`, "")
		equal(t, unquote.Replace(rewrite(t, log, table.Output{}, 4)), unquote.Replace(h.save(values, order)))
	})
}

// Many chunks, a temporary file and a new order must not move a value.
func TestLargeLogKeepsEveryCell(t *testing.T) {
	rows, width := 110_000, 20
	if testing.Short() {
		rows = 6000
	}
	text := []byte("time,remark")
	for j := range width {
		text = fmt.Appendf(text, ",s%d", j)
	}
	want := slices.Clone(text)
	value := func(i, j int) int { return (i*7 + j*j) % 97 }
	for i := rows - 1; i >= 0; i-- {
		label := fmt.Sprintf("\n%d,\"a\nb\"", 1_600_000_000+i)
		text, want = append(text, label...), append(want, label...)
		for j := range width {
			text, want = append(text, ','), strconv.AppendInt(append(want, ','), int64(value(i, j)), 10)
			if (i+j)%13 != 0 {
				text = strconv.AppendInt(text, int64(value(i, j)), 10)
			}
		}
	}
	log := openText(t, string(text), table.Options{})
	values := scanAll(t, log).Values
	for k, x := range values {
		if values[k] = float64(value(k/width, k%width)); x != values[k] && !math.IsNaN(x) {
			t.Fatalf("value %d is %v", k, x)
		}
	}
	var got strings.Builder
	writer, err := log.NewWriter(t.Context(), &got, table.Output{})
	must(t, err)
	for block := range slices.Chunk(values, 777*width) {
		must(t, writer.Write(block, nil))
	}
	must(t, writer.Close())
	if got.String() != string(want) {
		t.Error("the rewritten log differs")
	}
	label, err := log.Label(rows / 2)
	must(t, err)
	equal(t, label.Text, strconv.Itoa(1_600_000_000+rows/2))
}

// FuzzOpen checks that any input is refused or else read and written in every way.
func FuzzOpen(f *testing.F) {
	for _, text := range []string{
		"a,b\n1,2\n,3\n", "T\nd;h;a\n;;m\n01.02.2021;10:00;1,5\n01.02.2021;10:01;-999\n", "# a b\n1 \"x y\"\n2 NA\n",
		dated("time,tag,value\n@01:00,a,1\n@01:00,b,on\n@02:00,a,3\n"), dated("time,device,a\n@02:00,p,1\n@02:00,q,2\n@01:00,p,\n@01:00,q,N\n"),
		`{"ts":1600000000,"a":{"b":1}}` + "\n" + `{"ts":1600000060,"c":[1]}`, "year,month,day,x\n2021,1,2,3\n2021,1,4,5\n",
	} {
		f.Add(text, false)
		f.Add(text, true)
	}
	f.Fuzz(func(t *testing.T, text string, grid bool) {
		var opts table.Options
		if grid {
			opts.Every = 1000 * time.Hour
		}
		if plain, err := table.ReadPlain(background, "-", table.Options{Stdin: strings.NewReader(text)}); err == nil {
			_, _ = plain.Numbers("1")
		}
		log, err := tryText(text, opts)
		if err != nil {
			return
		}
		defer log.Close()
		all, layout := scanAll(t, log), log.Layout()
		if all.Rows != layout.Rows || len(all.Values) != all.Rows*len(layout.Sensors) || slices.ContainsFunc(all.Values, func(x float64) bool { return math.IsInf(x, 0) }) {
			t.Fatalf("%d rows are %v", layout.Rows, all)
		}
		_, err = log.Label(all.Rows - 1)
		must(t, err)
		log.Describe()
		for _, path := range []string{"", "x.tsv", "x.jsonl"} {
			rewrite(t, log, table.Output{Path: path, Added: []table.Column{{Name: "an added column"}}}, 1.5, 2)
		}
		writer, err := log.NewResultWriter(background, io.Discard, table.Output{Added: []table.Column{{Name: "score"}}})
		must(t, err)
		must(t, writer.Write(nil, make([]float64, all.Rows)))
		must(t, writer.Close())
	})
}
