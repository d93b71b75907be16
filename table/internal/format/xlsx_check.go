package format

import (
	"bytes"
	"encoding/xml"
	"path"
	"regexp"
	"strconv"

	"github.com/xuri/excelize/v2"
)

// lastRow is the number of a sheet's last row as its XML gives it, or zero if
// that cannot be found. The library's row reader stops at broken XML without an
// error, so only this shows that rows were lost.
func lastRow(book *excelize.File, sheet string) int {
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
		return 0
	}
	var text []byte
	for _, s := range workbook.Sheets {
		for _, part := range relations.Parts {
			if s.Name == sheet && part.ID == s.ID {
				text = content("xl/worksheets/" + path.Base(part.Target))
			}
		}
	}
	text = text[max(0, bytes.LastIndex(text, []byte("<row "))):]
	number := regexp.MustCompile(`^<row[^>]* r="(\d+)"`).FindSubmatch(text)
	if number == nil {
		return 0
	}
	last, _ := strconv.Atoi(string(number[1]))
	return last
}
