package expr

import (
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/functions"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
)

// builders can make a value far larger than what was paid for their arguments. CEL charges a call only after it has
// returned, so the cost limit alone would let one call exhaust the controller's memory.
var builders = []string{"replace", "join", "format", "flatten", "sort", "distinct", "reverse", "slice"}

// walkers visit all of their arguments, and a list that is doubled again and again costs next to nothing to make.
var walkers = []string{
	operators.Equals, operators.NotEquals, operators.In, "sets.contains", "sets.equivalent", "sets.intersects",
	"indexOf", "lastIndexOf", "includes", "isSorted", "sum", "min", "max",
}

// boundSize makes each builder and walker refuse, before it starts, more than MaxSize.
func boundSize(env *cel.Env) interpreter.InterpretableDecoratorV2 {
	return func(i interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
		call, ok := i.(interpreter.InterpretableCall)
		if !ok || !slices.Contains(builders, call.Function()) && !slices.Contains(walkers, call.Function()) {
			return i, nil
		}
		overloads, err := env.Functions()[call.Function()].Bindings()
		if err != nil {
			return nil, err
		}
		// The binding under the function's own name chooses among its overloads.
		original := overloads[max(0, slices.IndexFunc(overloads, func(o *functions.Overload) bool { return o.Operator == call.Function() }))]
		return interpreter.NewCall(call.ID(), call.Function(), call.OverloadID(), call.Args(), func(args ...ref.Val) ref.Val {
			switch {
			case resultSize(call.Function(), args) > MaxSize:
				return types.NewErr("%s would go past the size limit of %d: give it less", strings.Trim(call.Function(), "_@"), MaxSize)
			case call.Function() == operators.Equals: // the interpreter does these two itself, so their bindings are stubs
				return types.Equal(args[0], args[1])
			case call.Function() == operators.NotEquals:
				return types.Bool(types.Equal(args[0], args[1]) != types.True)
			case len(args) == 1 && original.Unary != nil:
				return original.Unary(args[0])
			case len(args) == 2 && original.Binary != nil:
				return original.Binary(args[0], args[1])
			case original.Function != nil:
				return original.Function(args...)
			}
			return types.NoSuchOverloadErr()
		}), nil
	}
}

func resultSize(function string, args []ref.Val) int {
	size := 0
	for _, arg := range args {
		size = addSize(size, arg)
	}
	last, _ := args[min(2, len(args)-1)].(types.String)
	if list, ok := args[0].(traits.Lister); ok && function == "join" {
		items, _ := list.Size().(types.Int)
		size += min(int(items), MaxSize) * len(last)
	}
	if s, ok := args[0].(types.String); ok && function == "replace" {
		old, _ := args[1].(types.String)
		size += strings.Count(string(s), string(old)) * len(last)
	}
	return size
}

// addSize stops counting past the limit, since a list that holds another many times over costs nothing to make.
func addSize(size int, v ref.Val) int {
	switch v := v.(type) {
	case types.String:
		size += len(v)
	case types.Bytes:
		size += len(v)
	case *types.Optional:
		if v.HasValue() {
			size = addSize(size, v.GetValue())
		}
	case traits.Iterable:
		for it := v.Iterator(); size <= MaxSize && it.HasNext() == types.True; {
			item := it.Next()
			size = addSize(size, item)
			if m, ok := v.(traits.Mapper); ok {
				size = addSize(size, m.Get(item))
			}
		}
	}
	return size + 1
}
