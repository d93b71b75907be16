package table_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/noether/noether/table"
)

// dated puts a date before each time that follows an @.
func dated(text string) string { return strings.ReplaceAll(text, "@", "2021-06-01 ") }

func TestDevicesAndLongForm(t *testing.T) {
	checkReads(t, []readCase{
		{
			name: "devices", text: dated("time,where,a,b\n@01:00,p,1,2\n@01:00,q,3,4\n@02:00,p,5,6\n@02:00,q,7,\n"),
			want: "a,b every 1h0m0s: 1 2; 5 6; | 3 4; 7 _", note: "where names 2 devices",
		},
		{
			name: "numbered devices", text: dated("time,station,a\n@01:00,1,1\n@02:00,1,3\n@01:00,2,5\n@02:00,2,7\n"),
			want: "a every 1h0m0s: 1; 3; | 5; 7",
		},
		{
			name: "devices polled in turn", text: dated("time,sensor,a,b\n@01:00:01,p,1,2\n@01:00:02,q,3,4\n@01:01:01,p,5,6\n@01:01:02,q,7,8\n"),
			want: "a,b every 1m0s: 1 2; 5 6; | 3 4; 7 8",
		},
		{name: "by", text: "k,a\n1,1\n2,3\n1,5\n", opts: table.Options{By: "k"}, want: "a: 1; 5; | 3"},
		{name: "a room's temperature", text: dated("time,room\n@01:00,20\n@02:00,21\n@03:00,20\n@04:00,21\n"), want: "room every 1h0m0s: 20; 21; 20; 21"},
		{name: "a unit of measure", text: "a,unit\n1,m\n3,m\n5,cm\n7,cm\n", want: "a: 1; 3; 5; 7"},
		{
			name: "long", text: dated("time,tag,value\n@01:00,a,1\n@01:00,b,on\n@02:00,a,Bad\n@03:00,b,off\n@03:00,a,2.5\n"),
			want: "a,b every 1h0m0s: 1 1; _ _; 2.5 0", note: "long form",
		},
		{
			name: "long without names", text: dated("@01:00,a,1\n@02:00,a,3\n@01:00,b,5\n@02:00,b,7\n"),
			want: "a,b every 1h0m0s: 1 5; 3 7",
		},
		{
			name: "long, polled in turn", text: dated("TagName,DateTime,Value\na,@01:00:00,1\nb,@01:00:02,2\na,@01:01:00,3\nb,@01:01:03,4\n"),
			want: "a,b every 1m0s: 1 2; 3 4",
		},
		{
			name: "long with devices", text: dated("time,device,metric,value,unit\n@01:00,p,a,1,m\n@01:00,q,a,2,m\n@01:00,p,b,3,s\n@02:00,p,a,4,m\n@02:00,q,a,6,m\n"),
			want: "a,b every 1h0m0s: 1 3; 4 _; | 2 _; 6 _",
		},
		{
			name: "chosen tags", text: dated("time,k,x,y\n@01:00,a,1,9\n@01:00,b,2,9\n@02:00,b,3,9\n"),
			opts: table.Options{Tag: "k", Value: "x", Sensors: []string{"b"}}, want: "b every 1h0m0s: 2; 3",
		},
		{
			name: "coarser grid", text: dated("time,a,b\n@00:59,1,2\n@01:00,3,\n@01:25,5,6\n@02:01,7,8\n"), opts: table.Options{Every: time.Hour},
			want: "a,b every 1h0m0s: 3 2; 7 8", note: "2 samples",
		},
		{
			name: "grid in step", text: dated("time,a\n@00:30,1\n@01:30,3\n@03:30,5\n"), opts: table.Options{Every: time.Hour},
			want: "a every 1h0m0s: 1; 3; _; 5", note: "1 new",
		},
	})
}

func TestLongFormStaysLong(t *testing.T) {
	for _, c := range [][2]string{
		{
			"time,tag,value,quality\n@01:00,a,1.50,ok\n@01:00,b,10,ok\n@02:00,a,Bad,bad\n@03:00,b,30,ok\n@03:00,a,2.25,ok\n",
			"time,tag,value,quality\n@01:00,a,1.50,ok\n@01:00,b,10,ok\n@02:00,a,7.12,bad\n@02:00,b,7,\n@03:00,b,30,ok\n@03:00,a,2.25,ok\n",
		},
		{
			"tag;time;value\na;@01:00;1,5\na;@02:00;2,5\na;@03:00;3,5\nb;@02:00;20\n",
			"tag;time;value\na;@01:00;1,5\na;@02:00;2,5\na;@03:00;3,5\nb;@01:00;7\nb;@02:00;20\nb;@03:00;7\n",
		},
	} {
		log := openText(t, dated(c[0]), table.Options{})
		equal(t, rewrite(t, log, table.Output{}, 7.123), dated(c[1]))
		want := sketch(t, openText(t, dated(c[1]), table.Options{}))
		for _, path := range []string{"x.jsonl", "x.parquet", "x.xlsx"} {
			equal(t, sketch(t, openText(t, rewrite(t, log, table.Output{Path: path}, 7.123), table.Options{})), want)
		}
	}
	log := openText(t, dated("time,tag,value\n@01:00,a,1\n@02:00,a,3\n"), table.Options{})
	equal(t, rewrite(t, log, table.Output{Added: []table.Column{{Name: "v"}}}, 0, 5), dated("time,tag,value\n@01:00,a,1\n@01:00,v,5\n@02:00,a,3\n@02:00,v,5\n"))
}

func TestSeveralFiles(t *testing.T) {
	const early, late = "time,a\n@01:00,1\n@02:00,2\n", "time,a\n@03:00,3\n@04:00,4\n"
	for _, c := range []struct {
		name  string
		files []string
		want  string
	}{
		{"appended by time", []string{"2.csv", late, "1.csv", early}, "a every 1h0m0s: 1; 2; 3; 4"},
		{"a new sensor", []string{"1.csv", early, "2.csv", "b;time;a\n0,5;@04:00;3,5\n"}, "a,b every 1h0m0s: 1 _; 2 _; +1 3.5 0.5"},
		{"exports that overlap", []string{"1.csv", early + "@03:00,3\n", "2.csv", "time,a\n@02:00,2\n@03:00,3\n@04:00,4\n"}, "a every 1h0m0s: 1; 2; 3; 4"},
		{"no time", []string{"1.csv", "1,2\n3,4\n", "2.csv", "5,6\n"}, "column1,column2: 1 2; 3 4; | 5 6"},
		{"stations", []string{"north.csv", early, "south.csv", "time,a,b\n@01:00,5,6\n@02:00,7,8\n"}, "north.a,south.a,b every 1h0m0s: 1 5 6; 2 7 8"},
		{"stations in folders", []string{"n/x.csv", early, "s/x.csv", "time,a\n@01:00,5\n@02:00,7\n"}, "n.a,s.a every 1h0m0s: 1 5; 2 7"},
		{
			"stations in pieces",
			[]string{"n_am.csv", early, "s_am.csv", "time,a\n@01:00,5\n@02:00,6\n", "s_pm.csv", "time,a\n@03:00,7\n@04:00,8\n", "n_pm.csv", late},
			"n.a,s.a every 1h0m0s: 1 5; 2 6; 3 7; 4 8",
		},
		{
			"different rates", []string{"lab.csv", "time,b\n@01:10,5\n@03:50,6\n", "plant.jsonl", `{"time":"@01:00","a":1}` + "\n" + `{"time":"@02:00","a":2}` + "\n", "more.csv", late},
			"b,a every 1h0m0s: 5 1; _ 2; _ 3; 6 4",
		},
		{
			"dates that another file settles", []string{"1.csv", "d,a\n01/11/2021,1\n01/12/2021,2\n", "2.csv", "d,a\n01/13/2021,3\n"},
			"a every 24h0m0s: 1; 2; 3",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			for i := range c.files {
				c.files[i] = dated(c.files[i])
			}
			log := openFiles(t, table.Options{}, c.files...)
			equal(t, sketch(t, log), c.want)
			again := openText(t, rewrite(t, log, table.Output{}, math.NaN()), table.Options{})
			equal(t, sketch(t, again), strings.ReplaceAll(c.want, "| ", ""))
		})
	}
}

func TestFlagsForEachFile(t *testing.T) {
	opts := table.Options{Time: []string{"1:ms", "2:us"}, Names: []string{"t,a", "b,t"}}
	log := openFiles(t, opts, "slow.log", "20 1\n40 3\n", "fast.log", "5 20100\n6 30100\n7 40100\n")
	equal(t, sketch(t, log), "a,b every 10ms: 1 5; _ 6; 3 7")
	equal(t, rewrite(t, log, table.Output{Path: "x.csv"}, 2), "t,a,b\n20.1,1,5\n30.1,2,6\n40.1,3,7\n")
}

func TestUnrelatedFiles(t *testing.T) {
	for second, want := range map[string]string{"a\n1\n": "no time column", "time,b\n2001-01-01,1\n": "neither a sensor nor a stretch of time"} {
		_, err := table.Open(t.Context(), save(t, "1.csv", dated("time,a\n@01:00,1\n"), "2.csv", second), table.Options{})
		contains(t, fmt.Sprint(err), "2.csv: ", want)
	}
}
