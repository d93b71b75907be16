package parallel

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"testing"
)

func TestEveryTaskRunsOnce(t *testing.T) {
	for _, n := range []int{0, 1, 1000} {
		runs := make([]int, n)
		For(n, func(i int) { runs[i]++ })
		if !slices.Equal(runs, slices.Repeat([]int{1}, n)) {
			t.Errorf("%d tasks ran %v times", n, runs)
		}
	}
}

func TestWorkersOwnTheirScratch(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	sums := make([]int, Workers())
	err := Try(t.Context(), 1000, func(worker, i int) error {
		runtime.Gosched()
		sums[worker] += i
		return nil
	})
	if total := sums[0] + sums[1] + sums[2] + sums[3]; err != nil || total != 999*1000/2 {
		t.Errorf("got %d, %v", total, err)
	}
}

func TestLowestErrorWins(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	laterFailed := make(chan struct{})
	err := Try(t.Context(), 2, func(_, i int) error {
		if i == 0 {
			<-laterFailed
		} else {
			defer close(laterFailed)
		}
		return fmt.Errorf("task %d", i)
	})
	if fmt.Sprint(err) != "task 0" {
		t.Errorf("got %v", err)
	}
}

func TestCancellationStopsNewTasks(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := Try(ctx, 1000, func(_, i int) error {
		if cancel(); i >= Workers() {
			t.Errorf("task %d started", i)
		}
		return nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
