package archive

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
)

const (
	manifestFile    = "manifest.json"
	product         = "noether"
	maxManifestSize = 256 << 20
)

var errNotModel = errors.New("not a Noether model")

// A Format names a kind of model and the version of its layout, from 1 up.
type Format struct {
	Kind    string `json:"kind"`
	Version int    `json:"version"`
}

type manifest[S any] struct {
	Product string `json:"product"`
	Format
	Settings S `json:"settings"`
}

// A Model is an open model file. [Get] reads its arrays from Zip.
type Model[S any] struct {
	*Zip
	Version  int // as stored; never newer than the reader's
	Settings S
}

// WriteModel writes a model file. The settings become JSON, which has no NaN
// or infinity: such values belong in the arrays.
func WriteModel[S any](w io.Writer, format Format, settings S, arrays ...Entry) error {
	text, err := json.MarshalIndent(manifest[S]{product, format, settings}, "", " ")
	if err != nil {
		return fmt.Errorf("cannot store the model's settings: %w", err)
	}
	first := Entry{manifestFile, func(w io.Writer) error {
		_, err := w.Write(append(text, '\n'))
		return err
	}}
	return WriteZip(w, append([]Entry{first}, arrays...)...)
}

// ReadModel reads the manifest of the model in the first size bytes of r. The
// model must be of the format's kind, and not of a newer version.
func ReadModel[S any](r io.ReaderAt, size int64, format Format) (*Model[S], error) {
	z, stored, err := readManifest(r, size)
	switch {
	case err != nil:
		return nil, err
	case stored.Kind != format.Kind:
		return nil, fmt.Errorf("the model is of kind %q, and one of kind %q is needed", stored.Kind, format.Kind)
	case stored.Version > format.Version:
		return nil, fmt.Errorf("the model has format version %d, newer than the %d that this release reads; upgrade Noether",
			stored.Version, format.Version)
	}
	model := &Model[S]{Zip: z, Version: stored.Version}
	if err := json.Unmarshal(stored.Settings, &model.Settings); err != nil {
		return nil, damaged(err)
	}
	return model, nil
}

// LoadModel passes the model at path to decode, and names the path in any error.
func LoadModel[S, M any](path string, format Format, decode func(*Model[S]) (*M, error)) (*M, error) {
	file, size, err := openFile(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	stored, err := ReadModel[S](file, size, format)
	if err != nil {
		return nil, at(path, err)
	}
	model, err := decode(stored)
	if err != nil {
		return nil, at(path, err)
	}
	return model, nil
}

// Kind returns the kind of the model at path, or "" if there is none: the path
// is another sort of file, a folder, a pipe, or absent. It consumes nothing
// from a pipe. A damaged model is an error.
func Kind(path string) (string, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", nil // whoever reads it as something else reports the cause
	}
	file, size, err := openFile(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	_, stored, err := readManifest(file, size)
	if err != nil && !errors.Is(err, errNotModel) {
		return "", at(path, err)
	}
	return stored.Kind, nil
}

// readManifest leaves the settings unparsed, since their type depends on the
// kind and the version.
func readManifest(r io.ReaderAt, size int64) (*Zip, manifest[json.RawMessage], error) {
	var none, stored manifest[json.RawMessage]
	// The manifest comes first, so even the stump of a model can be told.
	const firstNameOffset = 30
	beginsAsModel := hasAt(r, 0, "PK") && hasAt(r, firstNameOffset, manifestFile)
	z, err := NewZip(r, size)
	if err != nil || z.entries[manifestFile] == nil {
		if beginsAsModel {
			return nil, none, errors.New("the model file is damaged or cut short")
		}
		return nil, none, errNotModel
	}
	entry, err := z.open(z.entries[manifestFile])
	if err != nil {
		return nil, none, err
	}
	if entry.size > maxManifestSize {
		return nil, none, damaged(errors.New("the manifest is too large"))
	}
	text := make([]byte, entry.size)
	if _, err := entry.ReadAt(text, 0); err != nil {
		return nil, none, err
	}
	if err := json.Unmarshal(text, &stored); err != nil {
		return nil, none, damaged(err)
	}
	if stored.Product != product {
		return nil, none, errNotModel
	}
	if stored.Kind == "" || stored.Version < 1 {
		return nil, none, damaged(errors.New("the manifest lacks the kind or the version"))
	}
	return z, stored, nil
}
