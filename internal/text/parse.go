// Package text reads values as people type them, and makes text from outside safe to show.
package text

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// ParseBool reads true/false, yes/no, on/off or 1/0, in any letter case. Its error never quotes the value.
func ParseBool(s string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(s)) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, errors.New("write true or false")
}

// ParseDuration reads a number of seconds or a Go duration, and refuses a negative one. Its error never quotes the value.
func ParseDuration(s string) (time.Duration, error) {
	s = strings.TrimSpace(s)
	if _, err := strconv.ParseFloat(s, 64); err == nil {
		s += "s"
	}
	d, err := time.ParseDuration(s)
	if err != nil || d < 0 {
		return 0, errors.New("write seconds or a duration, such as 30, 90s or 5m")
	}
	return d, nil
}
