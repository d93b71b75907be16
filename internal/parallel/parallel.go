// Package parallel spreads numbered tasks over all cores. Callers fix the
// tasks' sizes and combine their results in task order, so that a result does
// not depend on the number of cores.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Workers is the number of tasks that run at once.
func Workers() int { return runtime.GOMAXPROCS(0) }

// For calls task(i) for every i in [0, n) and waits for them all.
func For(n int, task func(i int)) {
	_ = Try(context.Background(), n, func(_, i int) error {
		task(i)
		return nil
	})
}

// Try calls task for every i in [0, n). The worker argument is below
// [Workers] and belongs to one goroutine, so it can index scratch memory.
// After an error or a cancellation no new task starts; the error returned is
// that of the lowest i.
func Try(ctx context.Context, n int, task func(worker, i int) error) error {
	var (
		next     atomic.Int64
		mu       sync.Mutex
		failedAt = n
		failure  error
	)
	work := func(worker int) {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			err := ctx.Err()
			if err == nil {
				err = task(worker, i)
			}
			if err != nil {
				next.Store(int64(n))
				mu.Lock()
				if i < failedAt {
					failedAt, failure = i, err
				}
				mu.Unlock()
			}
		}
	}
	var others sync.WaitGroup
	for worker := 1; worker < min(n, Workers()); worker++ {
		others.Go(func() { work(worker) })
	}
	work(0)
	others.Wait()
	return failure
}
