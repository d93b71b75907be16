package format

import (
	"bytes"
	"encoding/xml"
	"path"
	"regexp"
	"strconv"

	"github.com/xuri/excelize/v2"
)

// sheetXML returns the text of a sheet, or nil if that cannot be found.
func sheetXML(book *excelize.File, sheet string) []byte {
	content := func(name string) []byte {
		stored, _ := book.Pkg.Load(name)
		data, _ := stored.([]byte)
		return data
	}
	var workbook struct {
		Sheets []struct {
			Name string `xml:"name,attr"`
			ID   string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	var relations struct {
		Parts []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	if xml.Unmarshal(content("xl/workbook.xml"), &workbook) != nil || xml.Unmarshal(content("xl/_rels/workbook.xml.rels"), &relations) != nil {
		return nil
	}
	var text []byte
	for _, s := range workbook.Sheets {
		for _, part := range relations.Parts {
			if s.Name == sheet && part.ID == s.ID {
				text = content("xl/worksheets/" + path.Base(part.Target))
			}
		}
	}
	return text
}

// lastRow is the number of a sheet's last row as its XML gives it, or zero. The
// library's row reader stops at broken XML without an error, so only this shows
// that rows were lost.
func lastRow(text []byte) int {
	text = text[max(0, bytes.LastIndex(text, []byte("<row "))):]
	number := regexp.MustCompile(`^<row[^>]* r="(\d+)"`).FindSubmatch(text)
	if number == nil {
		return 0
	}
	last, _ := strconv.Atoi(string(number[1]))
	return last
}

// A Place is a cell of a source, counted from zero.
type Place struct{ Record, Column int }

// uncomputed lists the formulas that have no stored value, as programs other
// than spreadsheets write them. The library's row reader shows them as empty.
func uncomputed(text []byte) []Place {
	has := func(text []byte, part string) bool { return bytes.Contains(text, []byte(part)) }
	if !has(text, "</f>") {
		return nil
	}
	var places []Place
	for element := range bytes.SplitSeq(text, []byte("</c>")) {
		element = element[max(0, bytes.LastIndex(element, []byte("<c "))):]
		stored := has(element, "<v>") && !has(element, "<v></v>") || has(element, `t="str"`) && has(element, "<v")
		if stored || !has(element, "<f>") && !has(element, "<f ") {
			continue
		}
		_, name, _ := bytes.Cut(element, []byte(` r="`))
		name, _, _ = bytes.Cut(name, []byte(`"`))
		if column, row, err := excelize.CellNameToCoordinates(string(name)); err == nil {
			places = append(places, Place{row - 1, column - 1})
		}
	}
	return places
}
