//go:build !linux && !darwin && !freebsd && !windows

package fleet

import "errors"

func freeSpace(string) (int64, error) { return 0, errors.ErrUnsupported }
