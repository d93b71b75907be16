package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/noether/noether/internal/live"
	"github.com/noether/noether/table"
)

// answerPatience is how long a request waits for the answers to its stored rows.
const answerPatience = 3 * time.Second

// DevicePath is exported because huma skips embedded types that are not.
type DevicePath struct {
	Device string `path:"device" doc:"Up to 128 bytes of printable UTF-8."`
}

// Resolve checks the name before a handler sees it.
func (p *DevicePath) Resolve(huma.Context) []error {
	if err := live.CheckName(p.Device); err != nil {
		return []error{huma.Error400BadRequest(err.Error())}
	}
	return nil
}

type receiptOutput struct {
	Status int
	Body   receipt
}

type rowsInput struct {
	RawBody []byte `contentType:"application/x-ndjson"`
}

type deviceRowsInput struct {
	DevicePath
	RawBody []byte `contentType:"application/x-ndjson"`
}

func (s *Service) postRows(ctx context.Context, in *rowsInput) (*receiptOutput, error) {
	return s.takeBody(ctx, in.RawBody, "")
}

func (s *Service) postDeviceRows(ctx context.Context, in *deviceRowsInput) (*receiptOutput, error) {
	return s.takeBody(ctx, in.RawBody, in.Device)
}

func (s *Service) takeBody(ctx context.Context, body []byte, device string) (*receiptOutput, error) {
	items, refused, err := splitBody(body, device)
	if err != nil {
		return nil, huma.NewError(http.StatusRequestEntityTooLarge, err.Error())
	}
	s.metrics.lines.WithLabelValues(string(live.Malformed)).Add(float64(refused.Malformed))
	r, err := s.intake.submit(ctx, items, answerPatience)
	if err != nil {
		return nil, storeProblem(err)
	}
	switch r.add(refused); {
	case r.useless():
		return &receiptOutput{http.StatusUnprocessableEntity, r}, nil
	case r.Pending > 0:
		return &receiptOutput{http.StatusAccepted, r}, nil
	}
	return &receiptOutput{http.StatusOK, r}, nil
}

type acceptInput struct {
	DevicePath
	Sensor string `query:"sensor" required:"true" minLength:"1"`
}

func (s *Service) postAccept(ctx context.Context, in *acceptInput) (*receiptOutput, error) {
	line, err := json.Marshal(map[string]string{"accept": in.Sensor})
	if err != nil {
		return nil, err
	}
	return s.takeBody(ctx, line, in.Device)
}

type pagesInput struct {
	DevicePath
	After string `query:"after" doc:"Only lines later than this time."`
	Limit int    `query:"limit" default:"1000" minimum:"1" maximum:"10000"`
}

type linesOutput struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

func (s *Service) getPages(prefix, timeKey string) func(context.Context, *pagesInput) (*linesOutput, error) {
	return func(ctx context.Context, in *pagesInput) (*linesOutput, error) {
		after, ok := int64(math.MinInt64), true
		if in.After != "" {
			after, ok = table.ParseTime([]byte(restorePlus(in.After)))
		}
		if !ok {
			return nil, huma.Error400BadRequest(fmt.Sprintf("after=%q is not a time such as 2024-05-31T18:00:00", in.After))
		}
		s.store.settle(ctx, in.Device)
		lines, err := pageReader{s.store.out, prefix + token(in.Device), timeKey}.read(ctx, after, in.Limit)
		if err != nil {
			return nil, storeProblem(err)
		}
		return &linesOutput{jsonLines, lines}, nil
	}
}

// restorePlus undoes what a query does to the unescaped + of a time's zone.
func restorePlus(stamp string) string {
	if at := strings.LastIndexByte(stamp, ' '); at > 0 && at+1 < len(stamp) && stamp[at+1]-'0' <= 9 && strings.Contains(stamp[:at], ":") {
		return stamp[:at] + "+" + stamp[at+1:]
	}
	return stamp
}

type assignmentInput struct {
	DevicePath
	Name string `query:"name" required:"true" doc:"Of the model."`
}

type statusOutput struct{ Status int }

func (s *Service) putAssignment(ctx context.Context, in *assignmentInput) (*statusOutput, error) {
	latest, err := s.catalog.refresh(ctx)
	if err != nil {
		return nil, storeProblem(err)
	}
	if _, ok := latest.Models[in.Name]; !ok {
		return nil, errNoModel(in.Name)
	}
	return s.order(ctx, item{kind: assignItem, device: in.Device, text: []byte(in.Name)})
}

func (s *Service) deleteDevice(ctx context.Context, in *DevicePath) (*statusOutput, error) {
	if entry, err := lastOn(ctx, s.store.devices, devicesPrefix+token(in.Device)); err != nil {
		return nil, storeProblem(err)
	} else if entry == nil {
		return nil, huma.Error404NotFound(fmt.Sprintf("there is no device %q", in.Device))
	}
	out, err := s.order(ctx, item{kind: forgetItem, device: in.Device})
	if err != nil {
		return nil, err
	}
	if err := s.registry.forget(ctx, in.Device); err != nil {
		return nil, storeProblem(err)
	}
	return out, nil
}

// order queues an item behind the rows that its device has sent.
func (s *Service) order(ctx context.Context, it item) (*statusOutput, error) {
	switch r, err := s.intake.submit(ctx, []item{it}, answerPatience); {
	case err != nil:
		return nil, storeProblem(err)
	case r.useless():
		return nil, huma.Error422UnprocessableEntity(r.Notices[0].Message)
	case r.Pending > 0:
		return &statusOutput{http.StatusAccepted}, nil
	}
	return &statusOutput{http.StatusNoContent}, nil
}
