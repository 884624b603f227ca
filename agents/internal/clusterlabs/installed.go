package clusterlabs

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/nodefence/nodefence/sdk"
)

// A Program is an installed fence_* program.
type Program struct {
	Name string
	Spec sdk.Spec
	// Unusable is why the bridge cannot drive it. It wraps ErrUnusable.
	Unusable error
}

// Installed describes every program in Dir, by name.
func Installed(ctx context.Context) ([]Program, error) {
	paths, _ := filepath.Glob(filepath.Join(Dir, "fence_*"))
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s holds no fence_* program: install the package fence-agents", Dir)
	}
	programs := make([]Program, len(paths))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, path := range paths {
		group.Go(func() error {
			programs[i].Name = filepath.Base(path)
			switch agent, err := New(ctx, programs[i].Name); {
			case errors.Is(err, ErrUnusable):
				programs[i].Unusable = err
			case err != nil:
				return err
			default:
				programs[i].Spec = agent.Describe()
			}
			return nil
		})
	}
	return programs, group.Wait()
}
