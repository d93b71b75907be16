package format

import (
	"context"
	"errors"
	"io"
)

func (s *Source) readWorkbook(context.Context, string) error { return errors.ErrUnsupported }
func (s *Source) readParquet(context.Context) error          { return errors.ErrUnsupported }
func (s *Source) readJSONLines(context.Context) error        { return errors.ErrUnsupported }

func patchWorkbook(io.Writer, *Source, Schema, int) (Sink, error) { return nil, errors.ErrUnsupported }
func patchParquet(io.Writer, *Source, Schema, int) (Sink, error)  { return nil, errors.ErrUnsupported }
func createWorkbook(io.Writer, Schema, string) (Sink, error)      { return nil, errors.ErrUnsupported }

type unsupported struct{}

func (unsupported) Row(int, []Cell) error { return errors.ErrUnsupported }
func (unsupported) Close() error          { return errors.ErrUnsupported }

func patchJSONLines(context.Context, io.Writer, *Source, Schema) Sink { return unsupported{} }
func createParquet(io.Writer, Schema) Sink                            { return unsupported{} }
func createJSONLines(io.Writer, Schema) Sink                          { return unsupported{} }
