package jobset

import "github.com/solocron/solocron/internal/jobname"

// CheckName says what is wrong with the name of a job or the key of an instance.
func CheckName(name string) error { return jobname.Check(name) }
