package compat_test

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/nodefence/nodefence/"

// goSurface lists every name that another module can import.
func goSurface(t *testing.T) (lines []string) {
	list := func(args ...string) []string {
		cmd := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...)
		cmd.Dir, cmd.Stderr = "../..", os.Stderr
		out, err := cmd.Output()
		must(t, err)
		return strings.Fields(string(out))
	}
	public := slices.DeleteFunc(list("-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`, "./..."), func(path string) bool {
		return strings.Contains(path+"/", "/internal/")
	})
	exports := list(append([]string{"-export", "-f", "{{.Export}}"}, public...)...)
	imports := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(exports[slices.Index(public, path)])
	})
	for _, path := range public {
		pkg, err := imports.Import(path)
		must(t, err)
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				lines = append(lines, describe(strings.TrimPrefix(path, module)+"."+name, pkg.Scope().Lookup(name))...)
			}
		}
	}
	return lines
}

func describe(name string, object types.Object) (lines []string) {
	if constant, ok := object.(*types.Const); ok {
		return []string{fmt.Sprint(name, " ", spell(object.Type()), " = ", constant.Val().ExactString())}
	}
	if _, ok := object.(*types.TypeName); !ok {
		return []string{name + " " + spell(object.Type())}
	}
	switch under := object.Type().Underlying().(type) {
	case *types.Struct:
		lines = append(lines, name+" struct")
		if types.Comparable(under) && strings.HasPrefix(name, "sdk") {
			lines = append(lines, name+" can be compared")
		}
		for field := range under.Fields() {
			if field.Exported() && !strings.Contains(field.Type().String(), "/internal/") {
				lines = append(lines, name+"."+field.Name()+" "+spell(field.Type()))
			}
		}
	case *types.Interface:
		// One line, because a new method breaks every implementation.
		line := name + " interface"
		for method := range under.Methods() {
			line += "; " + method.Name() + " " + spell(method.Type())
		}
		lines = append(lines, line)
	default:
		lines = append(lines, name+" "+spell(under))
	}
	for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
		if m := method.Obj(); m.Exported() && m.Pkg() == object.Pkg() && !strings.HasPrefix(m.Name(), "DeepCopy") {
			lines = append(lines, name+"."+m.Name()+" "+spell(m.Type()))
			if types.NewMethodSet(object.Type()).Lookup(m.Pkg(), m.Name()) != nil {
				lines = append(lines, name+"."+m.Name()+" needs no pointer")
			}
		}
	}
	return lines
}

// spell leaves out the names of parameters, which callers do not depend on.
func spell(typ types.Type) string {
	if signature, ok := typ.(*types.Signature); ok {
		unnamed := func(tuple *types.Tuple) *types.Tuple {
			var vars []*types.Var
			for v := range tuple.Variables() {
				vars = append(vars, types.NewParam(token.NoPos, nil, "", v.Type()))
			}
			return types.NewTuple(vars...)
		}
		typ = types.NewSignatureType(nil, nil, nil, unnamed(signature.Params()), unnamed(signature.Results()), signature.Variadic())
	}
	return types.TypeString(typ, (*types.Package).Name)
}
