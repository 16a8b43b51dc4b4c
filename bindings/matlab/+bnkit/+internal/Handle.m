classdef Handle < handle
    %HANDLE Owns a cohort inside the gateway, and frees it with its last copy.
    properties (SetAccess = private, Transient)
        number = []
    end
    methods
        function self = Handle(number)
            if nargin > 0
                self.number = number;
            end
        end
        function delete(self)
            [~, ~, ~] = bnkit_gateway('free', '', false, self.number);
        end
    end
end
