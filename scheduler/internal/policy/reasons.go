package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// This file has the reasons that name other jobs, beside what takes those names out again.

// anotherJob stands for the jobs that a reader may not see, however many they are.
const anotherJob = "another job"

func reasonLacks(jobs []string, limit string) string {
	return "it needs " + ListJobs(jobs) + ", which did not succeed " + limit
}

func reasonUnmatched(runs int, jobs []string) string {
	return fmt.Sprintf("%d backfilled runs of jobs that it needs found no match in a backfill of %s", runs, ListJobs(jobs))
}

func reasonUnfollowed(job string) string { return job + " did not follow: no replica has that job" }

// namesInReasons has a pattern for each of the reasons above. Its one group is the jobs.
var namesInReasons = []*regexp.Regexp{
	regexp.MustCompile(`^it needs (.+), which did not succeed `),
	regexp.MustCompile(`found no match in a backfill of (.+)$`),
	regexp.MustCompile(`(\S+) did not follow: no replica has that job`),
}

// ConfineReason takes the jobs that visible leaves out from a record's reason.
func ConfineReason(reason string, visible func(jobs []string) []string) string {
	for _, pattern := range namesInReasons {
		for _, at := range slices.Backward(pattern.FindAllStringSubmatchIndex(reason, -1)) {
			list, _, more := strings.Cut(reason[at[2]:at[3]], " and ")
			jobs := ConfineJobs(strings.Split(list, ", "), visible)
			if more && !slices.Contains(jobs, anotherJob) {
				jobs = append(jobs, anotherJob)
			}
			reason = reason[:at[2]] + strings.Join(jobs, ", ") + reason[at[3]:]
		}
	}
	return reason
}

// ConfineJobs returns those of some jobs that are visible, and then a word for all the others.
func ConfineJobs(jobs []string, visible func(jobs []string) []string) []string {
	shown := visible(jobs)
	if len(shown) < len(jobs) {
		shown = append(shown, anotherJob)
	}
	return shown
}

// ListJobs names the first few of some jobs, for people.
func ListJobs(jobs []string) string {
	const most = 5
	if len(jobs) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(jobs[:most], ", "), len(jobs)-most)
	}
	return strings.Join(jobs, ", ")
}
