-- Reads the states of the jobs named in the arguments, with the view they belong to.

return answer(readStates({unpack(ARGV, argAt + 1)}))
