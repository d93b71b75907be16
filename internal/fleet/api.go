package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
)

const jsonLines = "application/x-ndjson"

// result describes, for OpenAPI, what [live.Schema.AppendJSON] writes.
type result struct {
	Device  string                     `json:"device"`
	Time    json.RawMessage            `json:"time" doc:"As the row gave it."`
	Values  map[string]*float64        `json:"values" doc:"Every sensor of the model, with the gaps filled."`
	Filled  []string                   `json:"filled"`
	Score   float64                    `json:"score" doc:"Above 1 exactly if there is an alarm."`
	Alarm   bool                       `json:"alarm"`
	Sensor  string                     `json:"sensor" doc:"The most suspect one, on every row."`
	Verdict string                     `json:"verdict,omitempty" enum:"faulty,undecided,changed"`
	Rival   string                     `json:"rival,omitempty" doc:"The other sensor of an undecided verdict."`
	Blamed  map[string]*float64        `json:"blamed,omitempty" doc:"What each blamed sensor should read."`
	Unread  []string                   `json:"unread,omitempty" doc:"Sensors whose text was taken for a gap."`
	Model   string                     `json:"model"`
	Other   map[string]json.RawMessage `json:"other,omitempty" doc:"The row's other fields."`
}

func (s *Service) registerAPI(mux *http.ServeMux) {
	config := huma.DefaultConfig("Noether", "1")
	config.Info.Description = "Fills and checks the rows of many devices. A 2xx answer means that the rows are durable."
	config.DocsPath, config.CreateHooks = "", nil // the docs page would load its script from the web
	if s.cfg.Token != "" {
		config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
		config.Security = []map[string][]string{{"token": {}}}
	}
	api := humago.New(mux, config)
	operation := func(id, method, path, summary string) huma.Operation {
		return huma.Operation{OperationID: id, Method: method, Path: path, Summary: summary, MaxBodyBytes: s.cfg.Limits.Body, BodyReadTimeout: bodyPatience}
	}
	answering := func(op huma.Operation, mediaType string, body reflect.Type, statuses map[string]string) huma.Operation {
		op.Responses = map[string]*huma.Response{}
		for status, meaning := range statuses {
			op.Responses[status] = &huma.Response{Description: meaning, Content: map[string]*huma.MediaType{
				mediaType: {Schema: config.Components.Schemas.Schema(body, true, "")},
			}}
		}
		return op
	}
	withReceipt := func(op huma.Operation) huma.Operation {
		op.Description = "After 503 (the store does not answer) or 507 (it is full), send the same again later."
		return answering(op, "application/json", reflect.TypeFor[receipt](), map[string]string{
			"200": "Every line has its answer.", "202": "Every line is stored, and some wait for their answer.", "422": "Every line is malformed or refused.",
		})
	}
	withLines := func(op huma.Operation, line reflect.Type) huma.Operation {
		return answering(op, jsonLines, line, map[string]string{"200": "One object a line, oldest first."})
	}

	const device, model = "/v1/devices/{device}", "/v1/models/{name}"
	huma.Register(api, withReceipt(operation("send-rows", http.MethodPost, device+"/rows", "Send a device's rows")), s.postDeviceRows)
	huma.Register(api, withReceipt(operation("send-mixed-rows", http.MethodPost, "/v1/rows", "Send rows that each name their device")), s.postRows)
	huma.Register(api, withLines(operation("get-results", http.MethodGet, device+"/results", "Read results"), reflect.TypeFor[result]()), s.getPages(resultsPrefix, "time"))
	huma.Register(api, withLines(operation("get-notices", http.MethodGet, device+"/notices", "Read the answers to lines without a result, by when they were received"), reflect.TypeFor[notice]()), s.getPages(noticesPrefix, "received"))
	huma.Register(api, withReceipt(operation("accept-sensor", http.MethodPost, device+"/accept", "Take a blamed sensor's behaviour for its new normal")), s.postAccept)
	huma.Register(api, operation("assign-model", http.MethodPut, device+"/model", "Give a device a model"), s.putAssignment)
	huma.Register(api, operation("forget-device", http.MethodDelete, device, "Delete a device's state and results"), s.deleteDevice)
	huma.Register(api, operation("list-models", http.MethodGet, "/v1/models", "List the models"), s.getModels)
	upload := operation("put-model", http.MethodPut, model, "Add or replace a model")
	upload.MaxBodyBytes = mostModelBytes
	huma.Register(api, upload, s.putModel)
	huma.Register(api, operation("delete-model", http.MethodDelete, model, "Remove a model; its devices get the default one"), s.deleteModel)
	health := operation("health", http.MethodGet, healthPath, "Tell whether the service is ready")
	health.Security = []map[string][]string{}
	huma.Register(api, health, s.getHealth)
}

type healthOutput struct {
	Body struct {
		Status string `json:"status"`
	}
}

func (s *Service) getHealth(context.Context, *struct{}) (*healthOutput, error) {
	if !s.healthy.Load() {
		return nil, huma.Error503ServiceUnavailable("JetStream does not answer")
	}
	out := &healthOutput{}
	out.Body.Status = "ready"
	return out, nil
}

// storeProblem tells a client what to do about a failed call to the store.
func storeProblem(err error) error {
	retry := http.Header{"Retry-After": {"5"}}
	if unfit, ok := errors.AsType[unfitError](err); ok {
		return huma.Error422UnprocessableEntity(unfit.Error())
	}
	if isFull(err) || errors.Is(err, errDiskFull) {
		return huma.ErrorWithHeaders(huma.NewError(http.StatusInsufficientStorage, "the service is full; send the same again later", err), retry)
	}
	return huma.ErrorWithHeaders(huma.Error503ServiceUnavailable("the store does not answer; send the same again later", err), retry)
}
