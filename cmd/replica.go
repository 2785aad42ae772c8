package cmd

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/solocron/solocron/internal/cli/client"
	"github.com/solocron/solocron/internal/cli/table"
)

func (a *app) replicaCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "replica",
		Short: "Forget a replica that is dead",
		Long:  `Act on the cluster's replicas. "solocron status" lists them.`,
	}
	c.AddCommand(a.replicaForgetCommand())
	return c
}

func (a *app) replicaForgetCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "forget NAME|ID",
		Short: "Vouch that a silent replica is dead, so that nothing waits for it",
		Long: `Vouch that a silent replica is dead. Its runs are recorded as lost, and jobs stop
waiting for its leases to run out. Be sure of it: if the replica is only cut off
from Redis, a job can then run twice at once. A live replica is never forgotten.
Its instances of jobs with each: replica are removed, even if it has long left the cluster.

If it has jobs in containers, over SSH or in pods, this first waits for their
guardians to kill them, which takes up to 31 seconds.`,
		Example: `  solocron replica forget cron-2`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return errors.New("give the name or the id of one replica")
			}
			return nil
		},
	}
	asJSON := jsonFlag(c)
	remote(c, func(api *client.Client, args []string) error {
		if err := api.ForgetReplica(c.Context(), args[0]); err != nil {
			return err
		}
		return reportCluster(c, api, *asJSON, "forgot "+args[0])
	})
	c.ValidArgsFunction = completeSilentReplica
	return c
}

func completeSilentReplica(c *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	api, err := connect(c)
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	status, _ := api.Status(c.Context()) // With no replica there is nothing to offer.
	var ids []string
	for _, r := range status.Replicas {
		if r.Silent {
			ids = append(ids, cobra.CompletionWithDesc(table.Clean(r.ID), table.Clean(r.Name)))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
