package table_test

import (
	"archive/zip"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/noether/noether/table"
)

func seedFile(t fataler, name string) []byte {
	log, err := tryText(dated("time,a,b,note\n@01:00,1.5,2,x\n@02:00,,3,y\n@03:00,2.5,4,z\n"), table.Options{})
	must(t, err)
	defer log.Close()
	return []byte(rewrite(t, log, table.Output{Path: name}, 2))
}

// readOrRefuse checks that a file which opens gives all the rows it announces.
func readOrRefuse(t *testing.T, path string, file []byte) {
	must(t, os.WriteFile(path, file, 0o600))
	log, err := table.Open(t.Context(), []string{path}, table.Options{})
	if err != nil {
		return
	}
	defer log.Close()
	if all, layout := scanAll(t, log), log.Layout(); all.Rows != layout.Rows {
		t.Errorf("%d of %d rows came", all.Rows, layout.Rows)
	}
	log.Describe()
}

func FuzzParquet(f *testing.F) {
	f.Add(seedFile(f, "log.parquet"))
	path := filepath.Join(f.TempDir(), "log.parquet")
	f.Fuzz(func(t *testing.T, file []byte) { readOrRefuse(t, path, file) })
}

// FuzzSheet changes the sheet inside a workbook, past the zip's checksums.
func FuzzSheet(f *testing.F) {
	const sheetName = "xl/worksheets/sheet1.xml"
	seed := seedFile(f, "log.xlsx")
	book, err := zip.NewReader(bytes.NewReader(seed), int64(len(seed)))
	must(f, err)
	entry, err := book.Open(sheetName)
	must(f, err)
	sheet, err := io.ReadAll(entry)
	must(f, err)
	f.Add(sheet)
	path := filepath.Join(f.TempDir(), "log.xlsx")
	f.Fuzz(func(t *testing.T, sheet []byte) {
		var file bytes.Buffer
		out := zip.NewWriter(&file)
		for _, part := range book.File {
			if part.Name != sheetName {
				must(t, out.Copy(part))
			}
		}
		w, err := out.CreateHeader(&zip.FileHeader{Name: sheetName})
		must(t, err)
		_, _ = w.Write(sheet)
		must(t, out.Close())
		readOrRefuse(t, path, file.Bytes())
	})
}
