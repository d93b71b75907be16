package format

import (
	"encoding/base64"
	"fmt"
	"testing"

	flatbuffers "github.com/google/flatbuffers/go"
)

// storedSchema has a double a, a category site, and b of the type null.
const storedSchema = "//////gAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAEAAAAjP///wQAAAADAAAApAAAADwAAAAEAAAAeP///wAAAQEQAAAAFAAAAAQAAAAAAAAAAQAAAGIAAACg////" +
	"EAAYAAgABgAHAAwAEAAUABAAAAAAAAEFFAAAAEQAAAAgAAAABAAAAAAAAAAEAAAAc2l0ZQAAAAAIAAgAAAAEAAgAAAAMAAAACAAMAAgABwAIAAAAAAAAAQgAAAAEAAQABAAAABAAFAAIAAYA" +
	"BwAMAAAAEAAQAAAAAAABAxAAAAAYAAAABAAAAAAAAAABAAAAYQAGAAgABgAGAAAAAAACAA=="

func TestArrowSchemaKeepsCategoriesBesideNewFields(t *testing.T) {
	amended, err := amendArrowSchema(storedSchema, []newField{{2, "b", Number}, {3, "mark", Integer}, {4, "word", Text}})
	if err != nil {
		t.Fatal(err)
	}
	framed, _ := base64.StdEncoding.DecodeString(amended)
	message := flatbuffers.Table{Bytes: framed[8:], Pos: flatbuffers.GetUOffsetT(framed[8:])}
	var schema flatbuffers.Table
	message.Union(&schema, flatbuffers.UOffsetT(message.Offset(8)))
	list, got := flatbuffers.UOffsetT(schema.Offset(6)), ""
	for i := range flatbuffers.UOffsetT(schema.VectorLen(list)) {
		field := flatbuffers.Table{Bytes: schema.Bytes, Pos: schema.Indirect(schema.Vector(list) + 4*i)}
		got += fmt.Sprintln(field.String(field.Pos+flatbuffers.UOffsetT(field.Offset(4))), field.GetByteSlot(8, 0), field.Offset(12) != 0)
	}
	if want := "a 3 false\nsite 5 true\nb 3 false\nmark 2 false\nword 5 false\n"; got != want {
		t.Errorf("names, types and whether they are categories:\n%swant\n%s", got, want)
	}
	if _, err := amendArrowSchema(storedSchema[:40], []newField{{3, "x", Number}}); err == nil {
		t.Error("a schema that is cut short was accepted")
	}
}
