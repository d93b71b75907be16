package frames

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/jpeg" // registers the format
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	_ "golang.org/x/image/bmp"  // registers the format
	_ "golang.org/x/image/tiff" // registers the format

	"github.com/noether/noether/internal/parallel"
)

func isImage(name string) bool {
	return slices.Contains([]string{".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff"}, strings.ToLower(filepath.Ext(name)))
}

func (r *Reader) openFolder() error {
	entries, err := os.ReadDir(r.path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		// macOS leaves hidden "._name.png" files that are no images.
		if name := entry.Name(); isImage(name) && !entry.IsDir() && name[0] != '.' {
			r.names = append(r.names, filepath.Join(r.path, name))
		}
	}
	if len(r.names) == 0 {
		return errors.New("the folder holds no PNG, JPEG, BMP or TIFF images")
	}
	keys := make(map[string]string, len(r.names))
	for _, name := range r.names {
		keys[name] = naturalKey(filepath.Base(name))
	}
	slices.SortStableFunc(r.names, func(a, b string) int { return strings.Compare(keys[a], keys[b]) })
	r.decoder, r.length = &imageDecoder{paths: r.names, channels: r.channels}, len(r.names)
	return nil
}

var digits = regexp.MustCompile(`[0-9]+`)

// naturalKey puts each number's length before it, so that numbers sort by value.
func naturalKey(name string) string {
	return digits.ReplaceAllStringFunc(strings.ToLower(name), func(number string) string {
		number = strings.TrimLeft(number, "0")
		return fmt.Sprintf("%03d%s", len(number), number)
	})
}

// An imageDecoder reads a list of files, a few at a time on all cores.
type imageDecoder struct {
	paths    []string
	channels int
	ready    []Frame
	errs     []error
}

func (d *imageDecoder) next() (Frame, error) {
	if len(d.ready) == 0 {
		n := min(len(d.paths), 2*parallel.Workers())
		if n == 0 {
			return Frame{}, io.EOF
		}
		d.ready, d.errs = make([]Frame, n), make([]error, n)
		parallel.For(n, func(i int) { d.ready[i], d.errs[i] = readImage(d.paths[i], d.channels) })
		d.paths = d.paths[n:]
	}
	f, err := d.ready[0], d.errs[0]
	d.ready, d.errs = d.ready[1:], d.errs[1:]
	return f, err
}

func readImage(path string, channels int) (Frame, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Frame{}, errors.Unwrap(err)
	}
	config, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return Frame{}, damagedImage(err)
	}
	if err := checkSize(config.Width, config.Height); err != nil {
		return Frame{}, err
	}
	picture, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return Frame{}, damagedImage(err)
	}
	return FromImage(picture, channels), nil
}

func damagedImage(err error) error {
	return fmt.Errorf("the image is damaged or incomplete (%w)", midFile(err))
}
