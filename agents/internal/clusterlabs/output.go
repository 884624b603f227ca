package clusterlabs

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/nodefence/nodefence/agents/internal/power"
	"github.com/nodefence/nodefence/agents/internal/process"
	"github.com/nodefence/nodefence/internal/text"
	"github.com/nodefence/nodefence/sdk"
)

const exitOff = 2

// output is what one run of a program left.
type output struct {
	stdout, stderr string
	code           int
}

// execute gives a program no argument of its own, since any makes it ignore its input.
func execute(ctx context.Context, argv []string, input string, env ...string) (output, error) {
	out, err := process.Command{Argv: argv, Input: input, Env: env}.Run(ctx)
	return output{out.Stdout, out.Stderr, out.Code}, err
}

// state needs the exit code and the words to agree: Python, too, exits with 2, when it cannot open a script.
func (o output) state() (state power.State, ok bool) {
	var said []string
	for line := range strings.Lines(o.stdout) {
		if word, ok := strings.CutPrefix(strings.TrimSpace(line), "Status: "); ok {
			said = append(said, word)
		}
	}
	said = slices.Compact(said)
	if o.code == exitOff && slices.Equal(said, []string{"OFF"}) {
		return power.Off, true
	}
	return power.On, o.code == 0 && slices.Equal(said, []string{"ON"})
}

// The programs exit with 1 whatever went wrong, and say the same for a refused login as for a dead device.
var causes = []struct {
	words *regexp.Regexp
	fix   string
	fatal bool
}{
	{regexp.MustCompile(`You have to `), "correct the method's parameters", true},
	{regexp.MustCompile(`\((AuthFailure|SignatureDoesNotMatch)\)|Unable to locate credentials`), "correct access_key and secret_key", true},
	{regexp.MustCompile(`\(UnauthorizedOperation\)`), "let the key describe, stop and start this instance", true},
	{regexp.MustCompile(`\(InvalidInstanceID\.`), "that is no proof, so check plug, region and the key's account", false},
	{regexp.MustCompile(`\((OperationNotPermitted|UnsupportedOperation)\)`), "an instance with stop protection, a one-time Spot request or a local root disk cannot be stopped", true},
	{regexp.MustCompile(`endpoint URL`), "check region, endpoint_url and the network path to EC2", false},
	{regexp.MustCompile(`specify a region`), "set region", true},
	{regexp.MustCompile(`neither on nor off`), "check that plug names an outlet or blade of this device", false},
	{regexp.MustCompile(`(?i)certificate`), "add the certificate's issuer to the image, or set ssl_insecure=true", false},
	{regexp.MustCompile(`does not have the correct privileges`), "give the user the right to control power", true},
	{regexp.MustCompile(`Timed out waiting to power`), "the device took the command and its state did not change; check it, or raise power_timeout", false},
	{regexp.MustCompile(`Can not find VM UUID`), "check plug, and check username and password, since a refused login looks the same", false},
	{regexp.MustCompile(`not found or not accessible|No module named`), "add what is missing to the image", true},
	{regexp.MustCompile(`Unable to obtain correct plug status|Unable to connect/login`), "check ip, ipport and the network path to the device, then username, password and plug", false},
	{regexp.MustCompile(`(?i)timed out|connect`), "check ip, ipport, the network path to the device, and that it has power", false},
}

func (o output) failure(program, action string, secrets []string) error {
	words := o.lastWords(secrets)
	if strings.Contains(words, "UnicodeEncodeError") {
		return sdk.Fatal(fmt.Errorf("%s takes only ASCII in some parameters, such as username and password: change the value", program))
	}
	message := fmt.Sprintf("%s %s exited with %d (%s)", program, action, o.code, words)
	for _, cause := range causes {
		if !cause.words.MatchString(words) {
			continue
		}
		err := errors.New(message + ": " + cause.fix)
		if cause.fatal {
			return sdk.Fatal(err)
		}
		return err
	}
	return errors.New(message + ": check the method's parameters, or set verbose=true and read the Job's log")
}

// Python names the character that it could not encode, and its place in what may be a password.
var encodingError = regexp.MustCompile(`(UnicodeEncodeError):.*`)

func hide(words string, secrets []string) string {
	return encodingError.ReplaceAllString(text.Hide(words, secrets...), "$1")
}

// noise is the start of a log's line, and a hint that is of no use here.
var noise = regexp.MustCompile(`(?m)^(\d{4}-\d\d-\d\d [\d:,]+ [A-Z]+: )?(Please use '-h'.*)?`)

func (o output) lastWords(secrets []string) string {
	return process.LastWords(noise.ReplaceAllString(hide(o.stdout+"\n"+o.stderr, secrets), ""))
}
