package expr

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/internal/text"
)

const longestValue = 120

// Operand is one of the conditions that an expression joins with && or ||. Its texts are safe to print.
type Operand struct {
	Source string `json:"source"`
	// Value is "true", "false", or "error: " and the reason.
	Value  string  `json:"value"`
	Fields []Field `json:"fields,omitempty"`
}

// Field is something that an operand reads, such as node.ready, and its value.
type Field struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// String gives, for example, `!node.ready is false (node.ready = true)`.
func (o Operand) String() string {
	var fields []string
	for _, f := range o.Fields {
		if f.Name != o.Source {
			fields = append(fields, f.Name+" = "+f.Value)
		}
	}
	if len(fields) == 0 {
		return o.Source + " is " + o.Value
	}
	return fmt.Sprintf("%s is %s (%s)", o.Source, o.Value, strings.Join(fields, ", "))
}

// Explain lists the operands of the expression's outermost && or ||, each with its value and the fields in it. It
// fails only if the expression does not compile.
func (e *Evaluator) Explain(src string, v facts.Vars) ([]Operand, error) {
	p := e.program(src)
	if p.err != nil {
		return nil, p.err
	}
	describe := func(part ast.Expr) Field {
		source, err := cel.ExprToString(part, p.ast.NativeRep().SourceInfo())
		var value ref.Val
		if err == nil {
			value, err = e.eval(source, v)
		}
		return Field{Name: text.Line(source, MaxLength), Value: show(value, err)}
	}
	root := ast.NavigateAST(p.ast.NativeRep())
	var operands []Operand
	for _, part := range split(root, root.AsCall().FunctionName()) {
		whole := describe(part)
		operand := Operand{Source: whole.Name, Value: whole.Value}
		for _, variable := range variablesIn(part) {
			field := describe(longestPath(variable))
			if strings.HasPrefix(field.Value, "error: no such key") {
				field.Value = "(not set)"
			}
			if !slices.Contains(operand.Fields, field) {
				operand.Fields = append(operand.Fields, field)
			}
		}
		operands = append(operands, operand)
	}
	return operands, nil
}

func split(e ast.NavigableExpr, operator string) []ast.NavigableExpr {
	if operator != operators.LogicalAnd && operator != operators.LogicalOr || e.AsCall().FunctionName() != operator {
		return []ast.NavigableExpr{e}
	}
	var parts []ast.NavigableExpr
	for _, child := range e.Children() {
		parts = append(parts, split(child, operator)...)
	}
	return parts
}

// longestPath grows `node` into `node.conditions["Ready"].status`.
func longestPath(e ast.NavigableExpr) ast.NavigableExpr {
	for {
		_, holder := keyOf(e)
		if holder == nil || holder.AsCall().FunctionName() == operators.In {
			return e
		}
		e = holder
	}
}

func show(value ref.Val, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	switch v := value.(type) {
	case *types.Optional:
		if !v.HasValue() {
			return "(not set)"
		}
		return show(v.GetValue(), nil)
	case types.String:
		return strconv.Quote(text.Cut(string(v), longestValue))
	case traits.Sizer:
		if words, ok := value.Value().([]string); ok {
			return text.Cut(fmt.Sprintf("%q", words), longestValue)
		}
		return fmt.Sprintf("(size %v)", v.Size())
	}
	return text.Line(fmt.Sprintf("%+v", value.Value()), longestValue)
}
