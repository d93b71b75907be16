package table_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"github.com/noether/noether/table"
)

func TestLayouts(t *testing.T) {
	const want = "a,b: 1.5 20; 2.5 _; 4 40"
	var cases []readCase
	for name, text := range map[string]string{
		"plain":                   "a,b\n1.5,20\n2.5,\n4,40\n",
		"no last line end":        "a,b\n1.5,20\n2.5,\n4,40",
		"windows":                 "\ufeffa,b\r\n1.5,20\r\n2.5,\r\n4,40\r\n\x1a",
		"old mac":                 "a,b\r1.5,20\r2.5,\r4,40\r",
		"doubled returns":         "a,b\r\r\n1.5,20\r\r\n2.5,\r\r\n4,40\r\r\n",
		"semicolons":              "a;b\n1,5;20\n2,5;\n4;40\n",
		"sep line":                "sep=;\na;b\n1,5;20\n2,5;\n4;40\n",
		"tabs":                    "a\tb\n1,5\t20\n2,5\t\n4\t40\n",
		"bars":                    "a|b\n1.5|20\n2.5|\n4|40\n",
		"blanks":                  "  a    b\n  1.5  20\n  2.5  NaN\n  4    40 \n",
		"blanks and commas":       "a b\n1,5 20\n2,5 NA\n4,0 40\n",
		"single spaces":           "a b\n1.5 20\n2.5 \n4 40\n",
		"R row numbers":           "a,b\n1,1.5,20\n2,2.5,\n3,4,40\n",
		"aligned tabs":            "a\t\tb\n1.5\t\t20\n2.5\t\tNA\n4\t\t40\n",
		"padded":                  "a , b\n1.5 , 20\n2.5 , \n4 , 40\n",
		"quoted":                  "\"a\",\"b\"\n\"1,5\",\"20\"\n\"2,5\",\"\"\n\"4\",\"40\"\n",
		"title":                   "Plant 7, north\n\na,b\n1.5,20\n2.5,\n4,40\n",
		"padded title":            "Plant 7,\n,\na,b\n1.5,20\n2.5,\n4,40\n",
		"settings":                "Site,North\nInterval,10\na,b\n1.5,20\n2.5,\n4,40\n",
		"comments":                "# made by x, y\n# 2 sensors\na,b\n1.5,20\n# restarted\n2.5,\n4,40\n",
		"commented header":        "# a b\n1.5 20\n2.5 nan\n4 40\n",
		"units":                   "a,b\nbar,°C\n1.5,20\n2.5,\n4,40\n",
		"bracketed units":         "a,b\n[-],[furlong]\n1.5,20\n2.5,\n4,40\n",
		"no units":                "a,b\n-,-\n1.5,20\n2.5,\n4,40\n",
		"rule":                    "a   b\n--- ---\n1.5 20\n2.5 NA\n4   40\n",
		"empty rows and columns":  "a,b,,\n1.5,20,,\n\n2.5,,,\n4,40,,\n,,,\n,,,\n",
		"delimiter after the row": "a,b\n1.5,20,\n2.5,,\n4,40,\n",
		"short row":               "a,b\n1.5,20\n2.5\n4,40\n",
		"header again":            "a,b\n1.5,20\na,b\n2.5,\n4,40\n",
		"footer":                  "a,b\n1.5,20\n2.5,\n4,40\nTotal,60\nEnd of report\n",
		"historian words":         "a,b\n1.5,20\n2.5,I/O Timeout\n4,40\n",
		"text with line breaks":   "a,remark,b\n1.5,\"x,\n\"\"y\"\"\",20\n2.5,5\" pipe,#N/A\n4,z,40\n",
		"pandas index":            ",a,b\n0,1.5,20\n1,2.5,\n2,4,40\n",
		"R row names":             "\"a\" \"b\"\n\"r1\" 1.5 20\n\"r2\" 2.5 NA\n\"r3\" 4 40\n",
		"ids and calendar":        "sample_id,hour,a,b\n7,1,1.5,20\n3,5,2.5,\n9,9,4,40\n",
		"units in cells":          "a,b\n1.5 bar,20%\n2.5 bar,\n4 bar,40%\n",
		"marker":                  "a,b\n1.5,20\n2.5,-9999\n4,40\n",
		"metadata with ids":       "Serial,123,\nid,a,b\nx,1.5,20\ny,2.5,\nz,4,40\n",
		"grouped header":          ",Pump,\nid,a,b\nx,1.5,20\ny,2.5,\nz,4,40\n",
	} {
		cases = append(cases, readCase{name: name, text: text, want: want})
	}
	checkReads(t, cases)
}

func TestCells(t *testing.T) {
	checkReads(t, []readCase{
		{name: "no header", text: "1,2\n3,4.5\n", want: "column1,column2: 1 2; 3 4.5"},
		{name: "no header, first row with gaps", text: ",2\n3,4.5\n5,6\n", want: "column1,column2: _ 2; 3 4.5; 5 6"},
		{name: "numbered header", text: "0,1\n2.5,3\n4,5\n", want: "0,1: 2.5 3; 4 5"},
		{name: "names", text: "1,2\n3,4\n", opts: table.Options{Names: []string{"x,y"}}, want: "x,y: 1 2; 3 4"},
		{name: "header line", text: "400,410\n1,2\n3,4\n", opts: table.Options{Header: 1}, want: "400,410: 1 2; 3 4"},
		{name: "one column", text: "x\n1,5\n\n2\n\n", want: "x: 1.5; _; 2"},
		{name: "one row", text: "a,b\n1,2\n", want: "a,b: 1 2"},
		{name: "dead sensor", text: "a,b,comment\n1,,\n2.5,,\n", want: "a,b: 1 _; 2.5 _"},
		{name: "all dead", text: "id,a,b\nx,,\ny,,\n", want: "a,b: _ _; _ _"},
		{name: "gaps first", text: "id,a,b\nx,,\ny,1,2\nz,3,4\n", want: "a,b: _ _; 1 2; 3 4"},
		{name: "rows of gaps", text: "a,b\n,\n1,2\n,\n3,4\n", want: "a,b: _ _; 1 2; _ _; 3 4"},
		{name: "a column named #", text: "Title\n\"#\",a,event\n1,5.5,start\n2,6\n3,7\n", want: "a: 5.5; 6; 7"},
		{name: "a row of formats", text: "day\tflow\n20d\t14n\n2021-01-01\t1\n2021-01-02\t3\n", want: "flow every 24h0m0s: 1; 3"},
		{name: "three decimals", text: "a;b\n1.234;7\n5.678;9\n", want: "a,b: 1.234 7; 5.678 9"},
		{name: "same names", text: "a,a\n1,2\n3,4\n", want: "a,a.1: 1 2; 3 4", note: "also named a"},
		{name: "sensors named like units", text: "V,A,W\n1,2,3\n4,5,6\n", want: "V,A,W: 1 2 3; 4 5 6"},
		{name: "sensors named like words", text: "NO,on,error\n1,2,3\n4,5,6\n", want: "NO,on,error: 1 2 3; 4 5 6"},
		{name: "thousands", text: "a,b\n\"1,234\",2.5\n987,3\n", want: "a,b: 1234 2.5; 987 3"},
		{name: "thousands with points", text: "a;b\n1.234;2,5\n1 987,5;3\n", want: "a,b: 1234 2.5; 1987.5 3"},
		{name: "decimal flag", text: "a;b\n1,234;7\n5,678;9\n", opts: table.Options{Decimal: ','}, want: "a,b: 1.234 7; 5.678 9"},
		{name: "stray word", text: "a,b\n1,2\n3,oops\n5,6\n", want: "a,b: 1 2; 3 _; 5 6", note: `b: text is read as a gap in 1 cell, first "oops" on line 3`},
		{name: "stray word first", text: "a,b\n1,oops\n3,4\n5,6\n", want: "a,b: 1 _; 3 4; 5 6"},
		{name: "stray switch", text: "a\n1.5\noff\n2\n", want: "a: 1.5; _; 2"},
		{name: "infinity", text: "a\n1\n-inf\n+Inf\n2\n", want: "a: 1; _; _; 2", note: "an infinity is read as a gap in 2 cells"},
		{name: "switch", text: "a,b\nON,1\noff,2\n,4\n", want: "a,b: 1 1; 0 2; _ 4"},
		{name: "three states", text: "a,b\non,1\nstandby,2\noff,4\nstandby,4\non,3\n,3\n", want: "b: 1; 2; 4; 4; 3; 3", note: "gaps remain: a"},
		{name: "compass", text: "a,b\nN,1\nSSW,2\nE,4\n", want: "a,b: 0 1; 202.5 2; 90 4"},
		{name: "hemisphere", text: "a,b\nN,1\nN,2\nS,4\n", want: "b: 1; 2; 4"},
		{name: "counter", text: "n,a\n1,5\n2,5\n3,5\n4,5\n5,5\n6,5\n7,5\n8,5\n", want: "a: 5; 5; 5; 5; 5; 5; 5; 5", note: "not sensors: n"},
		{
			name: "known counter", text: "n\tid\n1\t1\n2\t2\n3\t3\n4\t4\n5\t5\n6\t6\n7\t7\n8\t8\n", opts: table.Options{Known: []string{"n", "absent"}},
			want: "n: 1; 2; 3; 4; 5; 6; 7; 8",
		},
		{name: "chosen", text: "a1,a2,b,id\n1,2,3,4\n", opts: table.Options{Sensors: []string{"a*", "id"}, Ignore: []string{"2"}}, want: "a1,id: 1 4"},
	})
}

func TestMarkers(t *testing.T) {
	checkReads(t, []readCase{
		{name: "two markers", text: "a\n5\n-999\n7\n65535\n", want: "a: 5; _; 7; _", note: "-999 is read as a gap in 1 cell of a"},
		{name: "zero", text: "a\n1000\n0\n1001\n", want: "a: 1000; 0; 1001"},
		{name: "air pressure", text: "a\n1010.1\n999\n1010.2\n", want: "a: 1010.1; 999; 1010.2"},
		{name: "within the range", text: "a\n-150\n-200\n300\n", want: "a: -150; -200; 300"},
		{name: "at full scale", text: "a\n100\n30000\n32767\n", want: "a: 100; 30000; 32767"},
		{name: "known from another column", text: "a,b\n5,-30\n-200,-200\n7,400\n", want: "a,b: 5 -30; _ _; 7 400"},
		{name: "real in another column", text: "a,b\n5,-190\n-200,-200\n7,-180\n", want: "a,b: 5 -190; _ -200; 7 -180"},
		{name: "nothing else", text: "a,b\n5,-9999\n6,-9999\n", want: "a,b: 5 _; 6 _"},
		{name: "float limit", text: "a\n5\n-3.4028235e38\n7\n", want: "a: 5; _; 7"},
		{name: "named", text: "a\n5\n-1\nkaputt\n-999\n", opts: table.Options{Missing: []string{"-1", "kaputt", table.None}}, want: "a: 5; _; _; -999"},
	})
}

func TestRefusals(t *testing.T) {
	var bomb bytes.Buffer
	packer := gzip.NewWriter(&bomb)
	_, _ = packer.Write([]byte("a,b\n1,2\n3,4\n"))
	must(t, packer.Close())
	for _, c := range []readCase{
		{text: "", want: "standard input: it is empty"},
		{text: "time,flow,on\n", want: "no rows of data"},
		{text: "a,b\nx,y\nz,w\n", want: "no column holds readings"},
		{text: "a;b\n1,234;7\n5,678;9\n", want: "1,234 in column a could have a decimal mark or a thousands separator; name the decimal mark with --decimal"},
		{text: "d,a\n03/04/2021,1\n04/04/2021,2\n05/04/2021,4\n", want: "03/04/2021 in column d could have the day or the month first; say which with --dates"},
		{text: "a;b\n1.234;7\n987;9\n", want: "1.234 in column a"},
		{text: "t,a\n2021-01-01,1\n2021-01-02,2\n2021-01-0,4\n", want: "line 4, column 1"},
		{text: "a,b\n1,2\n3,4,5\n6,7\n", want: "line 3, column 3: the row has 3 cells, but the table has 2 columns"},
		{text: "a,b\n1,2\n3,\"4\n6,7\n", want: "line 3, column 2 (b): a quote is never closed"},
		{text: "a b c\n1 2 3\n4 5\n6 7 8\n7 8 9\n", want: "line 3, column 3 (c): the row has 2 cells of 3"},
		{text: "t,a\n2021-01-01,1\n2021-02-30,2\n2021-03-01,4\n", want: `line 3, column 1 (t): "2021-02-30" is not a time`},
		{text: "a,b\n1,2\n", opts: table.Options{Sensors: []string{"c"}}, want: `--sensors names "c", but the columns are a, b`},
		{text: "a,b\n1,x\n2,y\n", opts: table.Options{Sensors: []string{"b"}}, want: `line 2, column 2 (b): --sensors names this column, but it holds text`},
		{text: "a,b\n1,2\n", opts: table.Options{Names: []string{"x"}}, want: "--names gives 1 name"},
		{text: "a,b\n1,2\n", opts: table.Options{Every: 1}, want: "--every needs a time column"},
		{text: "t,b\n2001-01-01,2\n2021-01-01,2\n", opts: table.Options{Every: 1e9}, want: "past the limit"},
		{text: "{\"a\":1}\n{\"a\":}\n", want: "line 2, column 6"},
		{text: bomb.String()[:bomb.Len()-6], want: "cannot unpack it"},
		{text: "PAR1\x15 and no more", want: "damaged"},
		{text: "PK\x03\x04 and no more", want: "damaged"},
		{text: "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00", want: "not a table"},
		{text: strings.Repeat("a,", 5000) + "\n" + strings.Repeat("1\n", 5000), opts: table.Options{Header: 1}, want: "far fewer cells"},
		{text: "d,time,a\n2021-01-01,10:00,1,2\n2021-01-01,11:00,3,4\n", want: "line 2, column 4"},
		{text: strings.Repeat("1,", 100_001) + "\n", want: "the limit is 100000"},
		{text: "a,b\n1,2\n3,4\n5,6\n" + strings.Repeat("7", 17<<20) + "\n", want: "line 5: the line is longer than the limit"},
	} {
		if testing.Short() && len(c.text) > 1<<20 {
			continue
		}
		_, err := tryText(c.text, c.opts)
		contains(t, fmt.Sprint(err), c.want)
	}
}

// The sample that the layout is judged from does not see these cells.
func TestLateSurprises(t *testing.T) {
	const rows, late = 20_000, 9_001
	for cell, want := range map[string]float64{"2,5": 2.5, "on": 1, "1.234,5": 1234.5} {
		text := "a;b\n" + strings.Repeat("7;\n", late) + "7;" + cell + "\n" + strings.Repeat("7;\n", rows-late-1)
		log := openText(t, text, table.Options{})
		if got := scanAll(t, log).Values[2*late+1]; got != want {
			t.Errorf("%s is read as %v", cell, got)
		}
	}
}

func TestUnits(t *testing.T) {
	layout := openText(t, "a,b [m/s],c (GT),wind\nbar,,,\n1,2,3,N\n4,5,6,SW\n", table.Options{}).Layout()
	equal(t, fmt.Sprint(layout.Sensors), "[{a bar 0} {b [m/s] m/s 0} {c (GT)  0} {wind ° 360}]")
}

func TestParseCellAndTime(t *testing.T) {
	for text, want := range map[string]string{"1.5": "1.5 true", "2,5": "2.5 true", "On": "1 true", "": "NaN true", "Bad": "NaN true", "inf": "NaN true", "x": "NaN false"} {
		equal(t, fmt.Sprint(table.ParseCell([]byte(text))), want)
	}
	const moment = "1612094400000000000 true"
	for text, want := range map[string]string{
		"2021-01-31T12:00:00": moment, "2021-01-31T13:00+01:00": moment, "1612094400": moment, "1612094400000": moment,
		"31/01/2021 12:00": moment, "1/31/2021 12:00 PM": moment, "17": "0 false", "soon": "0 false",
	} {
		equal(t, fmt.Sprint(table.ParseTime([]byte(text))), want)
	}
	if _, ok := table.ParseTime([]byte("03/04/2021")); ok {
		t.Error("an ambiguous date is accepted")
	}
}
