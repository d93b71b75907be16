package table_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/noether/noether/table"
)

var whole = table.Precision{Known: true}

func TestFillsTakeTheirColumnsPrecision(t *testing.T) {
	for _, c := range []struct {
		column string
		fill   float64
		want   string
	}{
		{"1.50 2.25", 1.996, "2.00"},
		{"1.5 2.25 3", 1.996, "2"},
		{"1.5 2.25 3", 1.234, "1.23"},
		{"10 30", 17.6, "18"},
		{"10.0 30.0", 17, "17.0"},
		{"-0.5 0.5", -0.01, "0.0"},
		{"20.0123 19.9871 20.01", 20.004567, "20.0046"},
		{"0.001234567891 12.34567891 3", 5.123456789123, "5.123456789"},
		{"0.001234567891 12.34567891 3", 0.005123456789123, "0.005123456789"},
		{"1.23e-09 4.5e-10", 2.34567e-9, "2.35e-09"},
		{"2.4963000e-01 3.6425000e+03", 1234.56789, "1.2345679e+03"},
		{"0.1234567890123456 2.718281828459045", 1.0 / 3, "0.3333333333333333"},
		{"19.990000000000002 20.13", 20.00072, "20.00"},
		{"5.1 6.2 -999.999", 5.55555, "5.6"},
		{"OFF ON", 0.8, "ON"},
		{"False False", 1, "True"},
		{"N SW E", 350, "N"},
		{"N SW E", 120, "SE"},
		{"N SSW E", 120, "ESE"},
		{"1.5% 2.5%", 2.04, "2.0%"},
		{"NA NA", 2.0625, "2.0625"},
	} {
		text := "id,a\nx,\ny," + strings.ReplaceAll(c.column, " ", "\ny,") + "\n"
		got := rewrite(t, openText(t, text, table.Options{}), table.Output{}, c.fill)
		if line := strings.Split(got, "\n")[1]; line != "x,"+c.want {
			t.Errorf("among %s, %v is written as %s", c.column, c.fill, line)
		}
	}
}

func TestAModelSuppliesPrecision(t *testing.T) {
	learned := openText(t, "a,b\n1.25,7.5\n", table.Options{}).Summaries()
	out := table.Output{Precisions: map[string]table.Precision{"a": learned[0].Precision, "b": learned[1].Precision}}
	equal(t, rewrite(t, openText(t, "a,b\n1,\n,\n2,\n", table.Options{}), out, 1.2345), "a,b\n1,1.2\n1.23,1.2\n2,1.2\n")
}

func TestAddedColumns(t *testing.T) {
	out := table.Output{Added: []table.Column{
		{Name: "lo", Like: "a", Rounding: table.Down}, {Name: "hi", Like: "a", Rounding: table.Up}, {Name: "=f", Precision: whole}, {Name: "v"},
	}}
	for _, c := range [][2]string{
		{"a;b;;\r\nm;s;;\r\n1,5;2;;\r\n;3\r\n2,5\r\n;;;\r\n", "a;b;lo;hi;'=f;v;;\r\nm;s;;;;;;\r\n1,5;2;1,2;1,3;1;;;\r\n7,0;3;1,2;1,3;1;\r\n2,5;7;1,2;1,3;1;\r\n;;;\r\n"},
		{"a,b\n\"1,5\",2\n\"\",x\n3,4", "a,b,lo,hi,'=f,v\n\"1,5\",2,\"1,2\",\"1,3\",1,\n7,7,\"1,2\",\"1,3\",1,\n3,4,\"1,2\",\"1,3\",1,"},
		{"a   b\n1.5 NA \n", "a   b lo hi '=f v\n1.5 7 1.2 1.3 1 NaN \n"},
	} {
		equal(t, rewrite(t, openText(t, c[0], table.Options{}), out, 7, 1.29, 1.21, 1, math.NaN()), c[1])
	}
	_, err := openText(t, "a,lo\n1,2\n", table.Options{}).NewWriter(t.Context(), io.Discard, out)
	contains(t, fmt.Sprint(err), "cannot add the column lo")
}

func TestResultsFollowTheFilesOrder(t *testing.T) {
	out := table.Output{Added: []table.Column{{Name: "score"}, {Name: "sensor", Labels: []string{"a", "=b"}}}}
	for text, want := range map[string]string{
		dated("a;time;device\n1;@02:00;p\n2;@02:00;q\n3;@01:00;p\n4;@01:00;q\n"): dated("time,device,score,sensor\n@02:00,p,1.5,'=b\n@02:00,q,3.5,\n@01:00,p,0.5,a\n@01:00,q,2.5,\n"),
		"a\n1\n5\n": "row,score,sensor\n1,0.5,a\n2,1.5,'=b\n",
	} {
		log := openText(t, text, table.Options{})
		var got bytes.Buffer
		writer, err := log.NewResultWriter(t.Context(), &got, out)
		must(t, err)
		for i := range log.Layout().Rows {
			must(t, writer.Write(nil, []float64{float64(i) + 0.5, float64(i)}))
		}
		must(t, writer.Close())
		equal(t, got.String(), want)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestWriterFaults(t *testing.T) {
	log := openText(t, "1\n5\n", table.Options{})
	writer, err := log.NewWriter(t.Context(), io.Discard, table.Output{})
	must(t, err)
	contains(t, fmt.Sprint(writer.Write(make([]float64, 3), nil)), "not whole rows")
	contains(t, fmt.Sprint(writer.Close()), "0 of the log's 2 rows")
	contains(t, fmt.Sprint(log.CheckPath("x.png")), "cannot write a table as .png")
	for _, path := range []string{"x.csv", "x.csv.gz", "x.jsonl", "x.xlsx", "x.parquet"} {
		writer, err := log.NewWriter(t.Context(), fullDisk{}, table.Output{Path: path})
		if err == nil {
			err = errors.Join(writer.Write([]float64{1, 2}, nil), writer.Close())
		}
		contains(t, fmt.Sprint(err), "no space left")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := table.Open(ctx, save(t, "x.csv", "1\n2\n"), table.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled read gives %v", err)
	}
}

func TestPlainTables(t *testing.T) {
	for _, path := range []string{"x.csv", "x.tsv.gz", "x.jsonl", "x.xlsx", "x.parquet"} {
		var file bytes.Buffer
		must(t, table.WritePlain(&file, path,
			table.Field{Name: "label", Texts: []string{"a, b", "total", "007"}},
			table.Field{Name: "frame", Numbers: []float64{0, 1, 2}, Precision: whole},
			table.Field{Name: "x", Numbers: []float64{-999, math.NaN(), 0.25}}))
		plain, err := table.ReadPlain(t.Context(), "-", table.Options{Stdin: &file})
		must(t, err)
		labels, err := plain.Texts("Label")
		must(t, err)
		xs, err := plain.Numbers("x")
		must(t, err)
		equal(t, fmt.Sprintf("%v %q %v", plain.Names(), labels, xs), `[label frame x] ["a, b" "total" "007"] [-999 NaN 0.25]`)
		_, err = plain.Numbers("label")
		contains(t, fmt.Sprint(err), `column 1 (label): "a, b" is not a number`)
	}
	for text, want := range map[string]string{"label\ncat\nred fox\nlabel\n": "[cat red fox label]", "label\n3\n1\n": "[3 1]", "label\nyes\nno\n": "[yes no]", "label\nN\nS\n": "[N S]"} {
		plain, err := table.ReadPlain(t.Context(), "-", table.Options{Stdin: strings.NewReader(text)})
		must(t, err)
		labels, err := plain.Texts("label")
		must(t, err)
		equal(t, fmt.Sprint(labels), want)
	}
}
