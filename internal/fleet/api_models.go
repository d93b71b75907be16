package fleet

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/live"
)

const mostModelBytes = 128 << 20

type modelFacts struct {
	Name        string    `json:"name"`
	Digest      string    `json:"digest" doc:"SHA-256 of the model's file."`
	Sensors     []string  `json:"sensors"`
	HalfLife    int       `json:"half_life,omitempty" doc:"In rows, if devices adapt."`
	Sensitivity float64   `json:"sensitivity,omitempty"`
	Missing     []float64 `json:"missing,omitempty" doc:"Readings that mean a gap."`
}

func factsOf(name string, entry modelEntry, model *noether.Model) modelFacts {
	return modelFacts{name, entry.Digest, model.Names(), entry.HalfLife, entry.Sensitivity, entry.Missing}
}

func errNoModel(name string) error {
	return huma.Error404NotFound(fmt.Sprintf("there is no model %q", name))
}

type modelsOutput struct{ Body []modelFacts }

func (s *Service) getModels(ctx context.Context, _ *struct{}) (*modelsOutput, error) {
	latest, err := s.catalog.refresh(ctx)
	if err != nil {
		return nil, storeProblem(err)
	}
	out := &modelsOutput{}
	for _, name := range slices.Sorted(maps.Keys(latest.Models)) {
		model, err := s.catalog.load(ctx, latest.Models[name].Digest)
		if err != nil {
			return nil, storeProblem(err)
		}
		out.Body = append(out.Body, factsOf(name, latest.Models[name], model.Model))
	}
	return out, nil
}

type modelInput struct {
	Name        string    `path:"name" pattern:"^\\w[\\w.-]*$" maxLength:"64"`
	Adapt       string    `query:"adapt" doc:"The half-life with which devices follow a change: rows, or a time such as 7d."`
	Sensitivity float64   `query:"sensitivity" default:"1" exclusiveMinimum:"0" doc:"Above 1 gives fewer misses and more false alarms."`
	Missing     []float64 `query:"missing" doc:"Readings that mean a gap, such as -999."`
	RawBody     []byte
}

type modelOutput struct{ Body modelFacts }

func (s *Service) putModel(ctx context.Context, in *modelInput) (*modelOutput, error) {
	if s.diskFull.Load() {
		return nil, storeProblem(errDiskFull)
	}
	model, err := noether.Read(bytes.NewReader(in.RawBody), int64(len(in.RawBody)))
	if err != nil {
		return nil, huma.Error422UnprocessableEntity(err.Error())
	}
	halfLife, err := live.ParseHalfLife("adapt", in.Adapt, model.Step())
	if err != nil {
		return nil, huma.Error422UnprocessableEntity(err.Error())
	}
	entry, err := s.catalog.upload(ctx, model, noether.TrackerConfig{HalfLife: halfLife, Sensitivity: in.Sensitivity}, in.Missing)
	if err == nil {
		err = s.catalog.change(ctx, func(r *revision) { r.Models[in.Name] = entry })
	}
	if err != nil {
		return nil, storeProblem(err)
	}
	s.log.Info("stored a model", "name", in.Name, "digest", entry.Digest, "half_life_rows", entry.HalfLife)
	s.sweepModels(ctx, time.Now())
	return &modelOutput{factsOf(in.Name, entry, model)}, nil
}

type modelPath struct {
	Name string `path:"name"`
}

func (s *Service) deleteModel(ctx context.Context, in *modelPath) (*struct{}, error) {
	if in.Name == defaultModel {
		return nil, huma.Error409Conflict("the default model can be replaced, but not removed")
	}
	found := false
	err := s.catalog.change(ctx, func(r *revision) {
		_, found = r.Models[in.Name]
		delete(r.Models, in.Name)
	})
	if err != nil {
		return nil, storeProblem(err)
	}
	if !found {
		return nil, errNoModel(in.Name)
	}
	s.log.Info("removed a model", "name", in.Name)
	s.sweepModels(ctx, time.Now())
	return &struct{}{}, nil
}
