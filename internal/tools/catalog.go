package tools

import (
	"maps"
	"runtime"
	"slices"
	"strings"
)

// KubernetesVersion is the release of the control plane and of kubectl that gets installed.
const KubernetesVersion = "1.34.3"

const (
	etcdVersion       = "3.6.18"
	helmVersion       = "4.2.0"
	prometheusVersion = "2.42.0"
	linterVersion     = "2.12.2"
	motoVersion       = "5.1.22"
	actionlintVersion = "1.7.12"
	syftVersion       = "1.44.0"
	bufVersion        = "1.66.0"
	platform          = runtime.GOOS + "-" + runtime.GOARCH
)

var kubernetesPrograms = []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl", "kubelet"}

var bundles = []bundle{
	{
		name:     "kubernetes-" + KubernetesVersion,
		programs: kubernetesPrograms,
		conda:    []string{"kubernetes-server=" + KubernetesVersion, "kubernetes-client=" + KubernetesVersion},
		releases: kubernetesReleases(),
	},
	{
		name:     "etcd-" + etcdVersion,
		programs: []string{"etcd"},
		module:   "go.etcd.io/etcd/server/v3@v" + etcdVersion, // conda-forge's and Debian 12's are 3.4
		releases: github("etcd-io/etcd", etcdVersion, "etcd-v"+etcdVersion+"-"+platform+".tar.gz", "SHA256SUMS"),
	},
	{
		name:     "helm-" + helmVersion,
		programs: []string{"helm"},
		conda:    []string{"kubernetes-helm=" + helmVersion},
		releases: []release{{
			url:       "https://get.helm.sh/helm-v" + helmVersion + "-" + platform + ".tar.gz",
			checksums: "https://get.helm.sh/helm-v" + helmVersion + "-" + platform + ".tar.gz.sha256sum",
		}},
	},
	{
		name:     "prometheus-" + prometheusVersion,
		programs: []string{"prometheus", "promtool"},
		debian:   &unpacked{packages: []string{"prometheus"}, bin: "usr/bin"}, // conda-forge's has no promtool
		releases: github("prometheus/prometheus", prometheusVersion,
			"prometheus-"+prometheusVersion+"."+platform+".tar.gz", "sha256sums.txt"),
	},
	{name: "openssh", programs: []string{"sshd"}, debian: &unpacked{packages: []string{"openssh-server"}, bin: "usr/sbin"}},
	{
		name:     "postgresql-15",
		programs: []string{"postgres", "pg_amcheck"},
		debian: &unpacked{
			packages: []string{"postgresql-15", "postgresql-client-15"}, bin: "usr/lib/postgresql/15/bin",
			libraries: []string{"libicu72", "libpq5", "libxml2", "tzdata"},
		},
	},
	{
		name:     "actionlint-" + actionlintVersion,
		programs: []string{"actionlint"},
		conda:    []string{"actionlint=" + actionlintVersion},
		releases: github("rhysd/actionlint", actionlintVersion,
			"actionlint_"+actionlintVersion+"_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz", "actionlint_"+actionlintVersion+"_checksums.txt"),
	},
	{
		name:     "syft-" + syftVersion,
		programs: []string{"syft"},
		conda:    []string{"syft=" + syftVersion},
		releases: github("anchore/syft", syftVersion,
			"syft_"+syftVersion+"_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz", "syft_"+syftVersion+"_checksums.txt"),
	},
	{
		name:     "golangci-lint-" + linterVersion,
		programs: []string{"golangci-lint"},
		conda:    []string{"golangci-lint=" + linterVersion},
		releases: github("golangci/golangci-lint", linterVersion,
			"golangci-lint-"+linterVersion+"-"+platform+".tar.gz", "golangci-lint-"+linterVersion+"-checksums.txt"),
	},
	{
		name:     "buf-" + bufVersion,
		programs: []string{"buf"},
		conda:    []string{"buf=" + bufVersion},
		releases: github("bufbuild/buf", bufVersion,
			"buf-"+strings.NewReplacer("linux", "Linux", "amd64", "x86_64", "arm64", "aarch64").Replace(platform)+".tar.gz", "sha256.txt"),
	},
	{name: "moto-" + motoVersion, programs: []string{"moto_server"}, conda: []string{"moto=" + motoVersion}},
}

// debianPackages maps each package to its main program.
var debianPackages = map[string]string{
	"fence-agents":   "fence_ipmilan",
	"ipmitool":       "ipmitool",
	"libvirt-daemon": "libvirtd", // the service is in another package
	"openipmi":       "ipmi_sim",
	"openssh-client": "ssh",
	"snmp":           "snmpget",
}

// Names lists what Path accepts, apart from the other fence_* programs.
func Names() []string {
	names := slices.Concat(slices.Collect(maps.Keys(debianPackages)), slices.Collect(maps.Values(debianPackages)))
	for _, b := range bundles {
		names = append(names, b.programs...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func bundleOf(program string) (bundle, bool) {
	for _, b := range bundles {
		if slices.Contains(b.programs, program) {
			return b, true
		}
	}
	return bundle{}, false
}

func debianPackageOf(name string) (pkg, program string, ok bool) {
	if strings.HasPrefix(name, "fence_") && !strings.Contains(name, "/") {
		return "fence-agents", name, true
	}
	for pkg, program := range debianPackages {
		if name == pkg || name == program {
			return pkg, program, true
		}
	}
	return "", "", false
}

func kubernetesReleases() []release {
	var releases []release
	for _, program := range kubernetesPrograms {
		url := "https://dl.k8s.io/release/v" + KubernetesVersion + "/bin/" + runtime.GOOS + "/" + runtime.GOARCH + "/" + program
		releases = append(releases, release{url: url, checksums: url + ".sha256"})
	}
	return releases
}

func github(repository, version, archive, checksums string) []release {
	base := "https://github.com/" + repository + "/releases/download/v" + version + "/"
	return []release{{url: base + archive, checksums: base + checksums}}
}
