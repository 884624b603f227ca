package config

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodefence/nodefence/controller/internal/facts"
	"github.com/nodefence/nodefence/controller/internal/plan"
	"github.com/nodefence/nodefence/controller/internal/properties"
	"github.com/nodefence/nodefence/internal/text"
)

type field struct {
	shown string
	set   func(string) error
}

func duration(to *time.Duration, least, most time.Duration) field {
	return field{shortDuration(*to), func(value string) error {
		d, err := text.ParseDuration(value)
		if err != nil {
			return err
		}
		if d < least || d > most {
			return fmt.Errorf("write a duration from %s to %s", shortDuration(least), shortDuration(most))
		}
		*to = d
		return nil
	}}
}

// shortDuration writes 1h for 1h0m0s.
func shortDuration(d time.Duration) string {
	s := d.String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}

func count[N int | int32](to *N, most N) field {
	return field{fmt.Sprint(*to), func(value string) error {
		n, err := strconv.ParseInt(value, 10, 32)
		if err != nil || n < 0 || n > int64(most) {
			return fmt.Errorf("write a whole number from 0 to %d", most)
		}
		*to = N(n)
		return nil
	}}
}

func boolean(to *bool) field {
	return field{strconv.FormatBool(*to), func(value string) error {
		b, err := text.ParseBool(value)
		if err == nil {
			*to = b
		}
		return err
	}}
}

func objectName(to *string) field {
	return field{*to, func(value string) error {
		if !validName(value) {
			return errors.New("write an object's name, in lower-case letters, digits, - and dots")
		}
		*to = value
		return nil
	}}
}

func validName(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }

func roles(to *[]string) field {
	return field{"", func(value string) error {
		list := properties.List(value)
		for i, role := range list {
			list[i] = strings.TrimPrefix(role, facts.RolePrefix)
			if len(validation.IsQualifiedName(facts.RolePrefix+list[i])) > 0 {
				return errors.New("write role names, such as worker, separated by spaces or commas")
			}
		}
		*to = list
		return nil
	}}
}

func share(to *plan.Share, least int) field {
	shown := fmt.Sprintf("%d/%d", to.Part, to.Whole)
	if to.Whole == 100 {
		shown = fmt.Sprintf("%d%%", to.Part)
	}
	return field{shown, func(value string) error {
		if percent, ok := strings.CutSuffix(value, "%"); ok {
			value = percent + "/100"
		}
		above, below, isFraction := strings.Cut(value, "/")
		var s plan.Share
		err := count(&s.Part, maxCount).set(strings.TrimSpace(above))
		if isFraction && err == nil {
			err = count(&s.Whole, maxCount).set(strings.TrimSpace(below))
		}
		if err != nil || s.Part < least || isFraction && (s.Whole == 0 || s.Part > s.Whole) {
			return fmt.Errorf("write a count of %d or more, a whole percentage such as 10%%, or a fraction such as 1/3", least)
		}
		*to = s
		return nil
	}}
}
