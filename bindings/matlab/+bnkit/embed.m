function embeddings = embed(texts, varargin)
%EMBED One row for each text, by a BERT model, if the library was built with the feature text.
%
%   Example:
%       d = bnkit.describe();
%       if d.text_encoder
%           e = bnkit.embed({'The default mode network.'}, 'encoder', 'google-bert/bert-base-uncased');
%       end
result = bnkit.internal.call('embed', varargin, cellstr(texts));
embeddings = result.embeddings;
end
